hymet_layer(archive USES formats catalog)
