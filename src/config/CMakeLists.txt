ebb_layer(config ebb_base)
set_source_files_properties(version.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS EBB_VERSION="${PROJECT_VERSION}")
