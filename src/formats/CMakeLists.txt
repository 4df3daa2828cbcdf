hymet_layer(formats USES core)

pkg_check_modules(avro_codecs REQUIRED IMPORTED_TARGET libdeflate libzstd snappy)
target_link_libraries(hymet_formats PRIVATE PkgConfig::avro_codecs)
