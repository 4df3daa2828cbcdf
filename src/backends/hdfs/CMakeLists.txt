hymet_layer(hdfs USES service LIBRARIES nlohmann_json::nlohmann_json)
