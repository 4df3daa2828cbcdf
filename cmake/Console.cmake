# hymet_embed_console(SOURCE)
#
# Bundles web/ into the file console_files.inc, which SOURCE includes.
function(hymet_embed_console source)
  find_program(NODE node REQUIRED)
  find_program(NPM npm REQUIRED)
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(folder ${PROJECT_BINARY_DIR}/console)
  set(installed ${web}/node_modules/.package-lock.json)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)

  add_custom_command(
    OUTPUT ${installed}
    COMMAND ${NPM} ci --include=dev --loglevel=error
    COMMAND ${CMAKE_COMMAND} -E touch ${installed}
    DEPENDS ${web}/package-lock.json
    WORKING_DIRECTORY ${web}
    COMMENT "Installing the console's packages")
  add_custom_command(
    OUTPUT ${folder}/console_files.inc
    COMMAND ${NODE} build.js ${folder}
    DEPENDS ${installed} ${web}/build.js ${sources}
    WORKING_DIRECTORY ${web}
    COMMENT "Bundling the console")
  set_source_files_properties(${source} PROPERTIES
    OBJECT_DEPENDS ${folder}/console_files.inc
    INCLUDE_DIRECTORIES ${folder})
endfunction()
