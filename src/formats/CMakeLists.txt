hymet_layer(formats USES core)

pkg_check_modules(avro_codecs REQUIRED IMPORTED_TARGET libdeflate libzstd snappy)
target_link_libraries(hymet_formats PRIVATE PkgConfig::avro_codecs)

pkg_check_modules(highway REQUIRED libhwy)  # for its headers alone
pkg_check_modules(simdjson REQUIRED IMPORTED_TARGET simdjson)
target_link_libraries(hymet_formats PRIVATE PkgConfig::simdjson)
target_include_directories(hymet_formats SYSTEM PRIVATE ${highway_INCLUDE_DIRS})

# Only their headers: the libraries are loaded when a file needs them.
pkg_check_modules(binary_formats REQUIRED eccodes expat libarchive libisal)
target_include_directories(hymet_formats SYSTEM PRIVATE ${binary_formats_INCLUDE_DIRS})
