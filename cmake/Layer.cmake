# An empty library whose only product is a precompiled header for other targets to reuse.
function(ebb_precompile name)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cc)
  target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h ${ARGN})
endfunction()

ebb_precompile(ebb_precompiled)
if(EBB_TESTS)
  ebb_precompile(ebb_precompiled_tests <gtest/gtest.h> <gmock/gmock.h>)
  target_link_libraries(ebb_precompiled_tests PRIVATE GTest::gmock) # For its definitions.
endif()

# Makes the current folder the library ebb_NAME, linked with the other arguments. Its *_test.cc
# files become the program NAME_test. Their helpers, test_*.cc, are in neither.
function(ebb_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|/test_[^/]*|/main)\\.cc$")

  add_library(ebb_${name} STATIC ${sources})
  target_include_directories(ebb_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(ebb_${name} PUBLIC ${ARGN})
  target_precompile_headers(ebb_${name} REUSE_FROM ebb_precompiled)

  if(EBB_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE ebb_${name} GTest::gmock_main)
    target_precompile_headers(${name}_test REUSE_FROM ebb_precompiled_tests)
    target_compile_options(${name}_test PRIVATE -Wno-dangling-else) # Inside GoogleTest's macros.
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  endif()
endfunction()
