hymet_layer(service USES observations archive)
