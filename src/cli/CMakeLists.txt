hymet_layer(cli USES service http)
set_source_files_properties(dispatch.cpp PROPERTIES COMPILE_DEFINITIONS ${HYMET_VERSION_DEFINITION})
