pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
hymet_layer(archive USES formats catalog LIBRARIES PkgConfig::xxhash)
