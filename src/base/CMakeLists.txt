find_package(spdlog REQUIRED)
ebb_layer(base tl::expected fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::btree
          absl::strings Threads::Threads)
# From its headers, since the shared library would be resident for the sake of a few functions.
target_link_libraries(ebb_base PRIVATE spdlog::spdlog_header_only)
set_source_files_properties(log.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
