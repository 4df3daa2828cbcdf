find_package(Boost 1.81 REQUIRED CONFIG)
hymet_layer(http USES service LIBRARIES Boost::headers)
hymet_embed_console(console.cpp)
pkg_check_modules(isal REQUIRED libisal)  # for its header: it is loaded on use
