ebb_layer(persist ebb_dispatch)
pkg_check_modules(rdb_libraries REQUIRED IMPORTED_TARGET liblzf liblz4 libzstd libisal)
target_link_libraries(ebb_persist PRIVATE PkgConfig::rdb_libraries)
