pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
# http is for the parts of a URL alone.
hymet_layer(redis USES service http LIBRARIES PkgConfig::hiredis)
