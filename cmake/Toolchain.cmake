# Compiler and linker settings shared by every target.

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -fvect-cost-model -DNDEBUG")
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  add_compile_options(-Wno-deprecated-declarations)  # libstdc++ 12 uses what it deprecates
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)

find_program(CCACHE ccache)
if(CCACHE)
  # With a base directory, checkouts in different folders share compiled objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)
