hymet_layer(sql USES service)
