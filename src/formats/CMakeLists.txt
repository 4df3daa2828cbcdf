hymet_layer(formats USES core)
