# Each NAME_fuzzer.cc is a libFuzzer program, linked with the layers whose headers it includes.
# The target `fuzzers` builds them all.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS ${source} layers REGEX "^#include \"[a-z]+/")
  list(TRANSFORM layers REPLACE "^#include \"([a-z]+)/.*" "ebb_\\1")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})

  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE ${layers})
  add_dependencies(fuzzers ${name})
endforeach()
