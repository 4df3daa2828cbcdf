hymet_layer(net USES core)
