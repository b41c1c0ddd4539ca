ebb_layer(memory ebb_base)

# A sanitizer brings its own allocator.
if(NOT EBB_SANITIZE)
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(ebb_memory PUBLIC PkgConfig::jemalloc)
  target_compile_definitions(ebb_memory PRIVATE EBB_JEMALLOC)
endif()
