# CLP is loaded when it is first used, so only its headers are needed here.
pkg_check_modules(clp REQUIRED clp)
hymet_layer(models USES core)
target_include_directories(hymet_models SYSTEM PRIVATE ${clp_INCLUDE_DIRS})
