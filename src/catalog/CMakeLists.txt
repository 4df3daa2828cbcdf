hymet_layer(catalog USES core LIBRARIES PkgConfig::SODIUM)
