hymet_layer(models USES core)
