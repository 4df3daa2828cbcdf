pkg_check_modules(lmdb REQUIRED IMPORTED_TARGET lmdb)
hymet_layer(embedded USES observations archive cache LIBRARIES PkgConfig::lmdb)
