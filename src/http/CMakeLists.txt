hymet_layer(http USES service)
