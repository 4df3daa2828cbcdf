pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
hymet_layer(app USES service embedded hdfs hbase elasticsearch redis sql
            LIBRARIES PkgConfig::toml)
get_target_property(sources hymet_app SOURCES)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
set_target_properties(hymet_app PROPERTIES SOURCES "${sources}")

add_executable(hymet main.cpp)
target_link_libraries(hymet PRIVATE hymet_app hymet_cli)
set_target_properties(hymet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
