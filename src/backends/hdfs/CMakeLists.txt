hymet_layer(hdfs USES service net LIBRARIES nlohmann_json::nlohmann_json)
