cmake_minimum_required(VERSION 3.25)

# Clang 19 is the compiler that Ebb is tested and tuned with. CXX names another.
if(NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-19 c++)
endif()

project(ebb VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A Redis-compatible in-memory server with exact expiry")

include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

# The layers, lowest first. A folder includes only the folders before it.
set(EBB_LAYERS base config memory resp table types keyspace engine persist script net replication
               metrics commands server)
foreach(layer IN LISTS EBB_LAYERS)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

include(cmake/Package.cmake)

add_subdirectory(bench)
if(EBB_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(fuzz)
endif()
