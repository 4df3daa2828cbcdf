# Each folder of *_test.cpp files is one program, build/tests/FOLDER_test. `unit_tests` builds all.

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC hymet_app hymet_http GTest::gmock GTest::gtest_main rapidcheck)
target_compile_options(test_support PUBLIC -O0)  # tests compile three times faster

add_custom_target(unit_tests)
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM tests REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support)
  add_test(NAME ${folder} COMMAND ${folder}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
  add_dependencies(unit_tests ${folder}_test)
endforeach()

if(HYMET_FUZZERS)
  set(fuzz_sources fuzz/entry.cpp fuzz/format_targets.cpp fuzz/store_targets.cpp fuzz/tile_target.cpp)
  add_executable(fuzzer ${fuzz_sources})
  target_link_libraries(fuzzer PRIVATE test_support -fsanitize=fuzzer)
endif()
