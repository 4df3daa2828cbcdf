pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
hymet_layer(service USES models observations archive cache net LIBRARIES PkgConfig::deflate)
set_source_files_properties(freshness.cpp PROPERTIES COMPILE_DEFINITIONS ${HYMET_VERSION_DEFINITION})
pkg_check_modules(outputs REQUIRED netcdf xlsxwriter)  # for their headers: they are loaded on use
