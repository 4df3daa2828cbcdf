find_library(CCTZ cctz REQUIRED)
find_library(XXHASH xxhash REQUIRED)
hymet_layer(core LIBRARIES ${CCTZ} ${XXHASH} ${CMAKE_DL_LIBS})
target_link_libraries(hymet_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
