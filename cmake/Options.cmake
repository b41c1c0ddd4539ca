option(EBB_TESTS "Build the unit tests" OFF)
option(EBB_FUZZ_COVERAGE "Count the branches taken in every layer, to guide the fuzzers" OFF)
set(EBB_SANITIZE "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")
set(EBB_PROFILE "" CACHE STRING "A profile to optimise by, or `generate` to build for recording one")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or RelWithDebInfo" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_PCH_INSTANTIATE_TEMPLATES ON)

# Table rows name only the fields that they need, so missing initialisers are no mistake.
add_compile_options(-Wall -Wextra -Wshadow -Wimplicit-fallthrough -Wno-missing-field-initializers)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-Werror)
  add_link_options($<$<CONFIG:Release,Debug,RelWithDebInfo>:-fuse-ld=lld>)
  add_link_options($<$<CONFIG:Release>:LINKER:-z,pack-relative-relocs>)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON) # ThinLTO.
endif()

# Every page of code or library that is left out is resident memory saved.
add_compile_options("$<$<CONFIG:Release>:-ffunction-sections;-fdata-sections>")
add_link_options("$<$<CONFIG:Release>:LINKER:--as-needed,--gc-sections>")

if(EBB_PROFILE STREQUAL "generate")
  add_compile_options(-fprofile-generate)
  add_link_options(-fprofile-generate)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
elseif(EBB_PROFILE)
  # A function that has changed since, or never ran, is optimised as it would be without.
  add_compile_options(-fprofile-use=${EBB_PROFILE} -Wno-backend-plugin)
  # Objects of different profiles cannot be linked, so a new profile must recompile them all.
  file(SHA1 ${EBB_PROFILE} profile_hash)
  add_compile_definitions(EBB_PROFILE_HASH=${profile_hash})
  add_link_options(LINKER:--icf=safe)
endif()

if(EBB_SANITIZE)
  add_compile_options(-fsanitize=${EBB_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${EBB_SANITIZE})
  # The vptr check opens a pipe, so it raises false alarms when the server is out of descriptors.
  add_compile_options($<$<CONFIG:Debug>:-fno-sanitize=vptr>)
endif()

# Counters alone are cheap enough for the tests to share their build with the fuzzers.
if(EBB_FUZZ_COVERAGE)
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table)
endif()

if(EBB_TESTS)
  enable_testing()
endif()
