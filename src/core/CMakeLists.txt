find_library(CCTZ cctz REQUIRED)
hymet_layer(core LIBRARIES ${CCTZ})
target_link_libraries(hymet_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
