hymet_layer(redis USES service)
