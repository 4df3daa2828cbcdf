find_package(Boost 1.81 REQUIRED CONFIG)
find_library(MD libmd.a REQUIRED)
hymet_layer(http USES service LIBRARIES Boost::headers PkgConfig::SODIUM ${MD})
hymet_embed_console(console.cpp)
pkg_check_modules(isal REQUIRED libisal)  # for its header: it is loaded on use
pkg_check_modules(ssl REQUIRED libssl>=3)  # likewise
