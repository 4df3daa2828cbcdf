# Runs at install time, when the prefix is known: the unit, the manual page and the completion.

set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(page share/man/man1/hymet.1.gz)
set(completion share/bash-completion/completions/hymet)
file(MAKE_DIRECTORY "${root}/share/man/man1" "${root}/share/bash-completion/completions")

configure_file("${unit}" "${root}/lib/systemd/system/hymet.service" @ONLY NO_SOURCE_PERMISSIONS)
execute_process(COMMAND "${program}" manual COMMAND gzip -9n OUTPUT_FILE "${root}/${page}"
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${program}" completion OUTPUT_FILE "${root}/${completion}"
                COMMAND_ERROR_IS_FATAL ANY)
file(CHMOD "${root}/${page}" "${root}/${completion}"
     PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)

foreach(file lib/systemd/system/hymet.service ${page} ${completion})
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_PREFIX}/${file}")
endforeach()
