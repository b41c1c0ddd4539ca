ebb_layer(server ebb_commands ebb_metrics ebb_net)

add_executable(ebb-server main.cc)
target_link_libraries(ebb-server PRIVATE ebb_server)
target_precompile_headers(ebb-server REUSE_FROM ebb_precompiled)
