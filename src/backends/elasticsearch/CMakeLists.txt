hymet_layer(elasticsearch USES service hbase)
