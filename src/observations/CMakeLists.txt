hymet_layer(observations USES formats catalog)
