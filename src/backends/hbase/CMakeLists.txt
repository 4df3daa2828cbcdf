hymet_layer(hbase USES service)
