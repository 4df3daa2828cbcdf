pkg_check_modules(simdjson REQUIRED IMPORTED_TARGET simdjson)
hymet_layer(elasticsearch USES service hbase LIBRARIES PkgConfig::simdjson)
