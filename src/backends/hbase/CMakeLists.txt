find_program(THRIFT_COMPILER thrift REQUIRED)
find_library(THRIFT_LIBRARY libthrift.a REQUIRED)  # static, so that it costs no time at start-up
set(generated ${CMAKE_CURRENT_BINARY_DIR}/THBaseService.cpp ${CMAKE_CURRENT_BINARY_DIR}/hbase_types.cpp)
add_custom_command(
  OUTPUT ${generated} DEPENDS hbase.thrift
  COMMAND ${THRIFT_COMPILER} --gen cpp:no_skeleton,no_default_operators,moveable_types
          -out ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/hbase.thrift)
add_library(hbase_thrift STATIC ${generated})
target_compile_options(hbase_thrift PRIVATE -w)
target_include_directories(hbase_thrift SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hbase_thrift PUBLIC ${THRIFT_LIBRARY})

pkg_check_modules(simdjson REQUIRED IMPORTED_TARGET simdjson)
hymet_layer(hbase USES service LIBRARIES hbase_thrift PkgConfig::simdjson)
