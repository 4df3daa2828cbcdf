hymet_layer(catalog USES core)
