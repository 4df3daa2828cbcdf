pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)
hymet_layer(catalog USES core LIBRARIES PkgConfig::SODIUM)
