pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
hymet_layer(redis USES service LIBRARIES PkgConfig::hiredis)
