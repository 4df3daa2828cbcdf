cmake_minimum_required(VERSION 3.25)
project(hymet VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(HYMET_VERSION_DEFINITION HYMET_VERSION="${PROJECT_VERSION}")

option(HYMET_TESTS "Build the C++ tests" ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)
include(cmake/Console.cmake)

foreach(layer core formats models catalog cache net observations archive service http cli
              backends/embedded backends/hdfs backends/hbase backends/elasticsearch
              backends/redis backends/sql app)
  add_subdirectory(src/${layer})
endforeach()

include(cmake/Package.cmake)

if(HYMET_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
