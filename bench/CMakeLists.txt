file(GLOB sources CONFIGURE_DEPENDS probe/*.cc)
add_executable(ebb-probe EXCLUDE_FROM_ALL ${sources})
target_include_directories(ebb-probe PRIVATE .)
target_link_libraries(ebb-probe PRIVATE ebb_base)
