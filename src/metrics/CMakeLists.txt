# Boost.Beast and nlohmann-json are headers only. A shared library would add to the resident memory
# of every server, with or without metrics-port.
find_package(nlohmann_json REQUIRED)
find_file(CHART_JS javascript/chart.js/chart.min.js PATHS /usr/share REQUIRED)

ebb_layer(metrics ebb_replication ebb_script)
target_link_libraries(ebb_metrics PRIVATE nlohmann_json::nlohmann_json)

set_source_files_properties(assets.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS EBB_CHART_JS="${CHART_JS}")
