hymet_layer(cache USES core LIBRARIES PkgConfig::SODIUM)
