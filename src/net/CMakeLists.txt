# libcurl is loaded when it is first used, so only its headers are needed here.
pkg_check_modules(curl REQUIRED libcurl>=7.85)
hymet_layer(net USES core)
target_include_directories(hymet_net SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
