option(EBB_TESTS "Build the unit tests" OFF)
set(EBB_SANITIZE "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")
set(EBB_PROFILE "" CACHE STRING
    "A folder with a profile to optimise by, or `generate` to build for recording one")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or RelWithDebInfo" FORCE)
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Most of a file's time goes on library templates that its neighbours need too, so files are compiled
# in batches. What is private to a file must therefore have a name that is unique in its layer.
option(CMAKE_UNITY_BUILD "Compile the files of a layer in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "How many files make a batch; 0 for a whole layer")

# Table rows name only the fields that they need, so missing initialisers are no mistake.
add_compile_options(-Werror -Wall -Wextra -Wimplicit-fallthrough -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>)

# Debian's Abseil includes <ciso646>, which says with #warning that it is obsolete.
add_compile_options(-Wno-cpp)

# The C++ library of GCC 16 is newer than Debian 12's, where the program must run.
add_link_options(-static-libstdc++ -static-libgcc)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

# Every page of code or library that is left out is resident memory saved.
add_compile_options("$<$<CONFIG:Release>:-ffunction-sections;-fdata-sections>")
add_link_options("$<$<CONFIG:Release>:LINKER:--as-needed,--gc-sections,-z,pack-relative-relocs>")

# GCC would copy and clear with `rep`, which is slow to start, and keys and values are mostly short.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-mstringop-strategy=libcall)
  add_link_options(-mstringop-strategy=libcall)
endif()

# GCC keeps a profile for each object, named by the object's path within the build.
if(EBB_PROFILE STREQUAL "generate")
  add_compile_options(-fprofile-generate=${PROJECT_BINARY_DIR}/profile
                      -fprofile-prefix-path=${PROJECT_BINARY_DIR})
  add_link_options(-fprofile-generate)
elseif(EBB_PROFILE)
  # A function that has changed since, or never ran, is optimised as it would be without.
  add_compile_options(-fprofile-use=${EBB_PROFILE} -fprofile-prefix-path=${PROJECT_BINARY_DIR}
                      -fprofile-partial-training -fprofile-correction -Wno-coverage-mismatch
                      -Wno-missing-profile)
  # By default, whatever the profile shows to run less often than GET is optimised for size.
  add_compile_options(--param=hot-bb-count-ws-permille=1000 --param=hot-bb-count-fraction=1000000)
  add_link_options(--param=hot-bb-count-ws-permille=1000)
  # Copies that it specialises for common sizes lie on paths where it cannot see the true bound.
  add_link_options(-Wno-stringop-overread -Wno-stringop-overflow)
  # A new profile recompiles everything.
  file(TIMESTAMP ${EBB_PROFILE}/recorded recorded "%s")
  add_compile_definitions(EBB_PROFILE_RECORDED=${recorded})
endif()

if(EBB_SANITIZE)
  add_compile_options(-fsanitize=${EBB_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${EBB_SANITIZE}
                   "$<$<CXX_COMPILER_ID:GNU>:-static-libasan;-static-libubsan;-static-libtsan>")
  # The vptr check opens a pipe, so it raises false alarms when the server is out of descriptors.
  add_compile_options(-fno-sanitize=vptr)
endif()

# The fuzzers are guided by the branches taken in every layer.
if(EBB_CLANG_TOOLS AND EBB_SANITIZE)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(EBB_TESTS)
  enable_testing()
endif()
