# hymet_layer(NAME USES layer... [LIBRARIES library...])
#
# Makes the current folder and its subfolders the static library hymet_NAME. The layer sees the
# headers of the layers it uses and no others, so a wrong dependency fails to compile.
function(hymet_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(hymet_${name} STATIC ${sources})
  set_target_properties(hymet_${name} PROPERTIES LINKER_LANGUAGE CXX)

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(hymet_${name} PUBLIC ${root})

  # Not for GCC, whose precompiled headers clang-tidy cannot read.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    target_precompile_headers(hymet_${name} PRIVATE <algorithm> <chrono> <filesystem> <fmt/format.h>
      <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span> <thread> <unordered_map>)
  endif()

  list(TRANSFORM layer_USES PREPEND hymet_)
  target_link_libraries(hymet_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LIBRARIES})
endfunction()
