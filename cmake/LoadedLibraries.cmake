# Runs when the package is made. dpkg-shlibdeps sees only what is linked. Each library that is loaded
# at run time names its Debian package where it is declared, as in {"libpq.so.5", "libpq5"}.

set(declaration [[\{"lib[^"]+\.so[.0-9]*", "([^"]+)"\}]])
set(packages adduser tzdata)
file(GLOB_RECURSE sources "${CMAKE_CURRENT_LIST_DIR}/../src/*pp")
foreach(source IN LISTS sources)
  file(READ "${source}" text)
  string(REGEX MATCHALL "${declaration}" found "${text}")
  list(TRANSFORM found REPLACE "${declaration}" [[\1]])
  list(APPEND packages ${found})
endforeach()
list(REMOVE_DUPLICATES packages)
list(SORT packages)
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
