find_package(Boost 1.81 REQUIRED CONFIG)
hymet_layer(http USES service LIBRARIES Boost::headers)
hymet_embed_console(console.cpp)
