pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
hymet_layer(service USES observations archive LIBRARIES PkgConfig::deflate)
