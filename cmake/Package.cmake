# What `make install` and `make package` lay down.

install(TARGETS hymet DESTINATION bin)
install(FILES README.md README.zh.md CHANGELOG.md DESTINATION share/doc/hymet)
install(DIRECTORY docs DESTINATION share/doc/hymet)
install(DIRECTORY deploy DESTINATION share/doc/hymet PATTERN package EXCLUDE)
# The console's libraries are inside the program, and their licences ask to travel with them.
foreach(library leaflet topojson-client uplot world-atlas)
  install(FILES web/node_modules/${library}/LICENSE DESTINATION share/doc/hymet/third-party
          RENAME ${library}.txt)
endforeach()
install(CODE "set(program [[$<TARGET_FILE:hymet>]])
              set(unit [[${PROJECT_SOURCE_DIR}/deploy/package/hymet.service.in]])")
install(SCRIPT ${PROJECT_SOURCE_DIR}/cmake/InstallGenerated.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The hymet project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "store for weather and water observations and files")
set(CPACK_PACKAGE_DESCRIPTION "Loads station observations and archives files, answers queries on the
command line and over HTTP, and runs hydrological and reservoir models.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, redis-server")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/package/postinst
                                       ${PROJECT_SOURCE_DIR}/deploy/package/prerm
                                       ${PROJECT_SOURCE_DIR}/deploy/package/postrm)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/LoadedLibraries.cmake)
include(CPack)
