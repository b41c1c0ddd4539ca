ebb_layer(server ebb_commands ebb_metrics ebb_net)

add_executable(ebb-server main.cc)
target_link_libraries(ebb-server PRIVATE ebb_server)
target_precompile_headers(ebb-server REUSE_FROM ebb_precompiled)

# The whole server in process, for the tests of the layers that run commands.
if(EBB_TESTS)
  add_library(ebb_test_server STATIC test_file_system.cc test_server.cc)
  target_link_libraries(ebb_test_server PUBLIC ebb_server)
  target_precompile_headers(ebb_test_server REUSE_FROM ebb_precompiled)
  foreach(layer commands dispatch net replication)
    target_link_libraries(${layer}_test PRIVATE ebb_test_server)
  endforeach()
  target_link_libraries(server_test PRIVATE ebb_test_server)
endif()
