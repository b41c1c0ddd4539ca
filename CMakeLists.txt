cmake_minimum_required(VERSION 4.4)

project(ebb VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A Redis-compatible in-memory server with exact expiry")

if(NOT EBB_CLANG_TOOLS AND
   NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16))
  message(FATAL_ERROR "Ebb needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Set CXX to choose "
                      "another compiler, and run `make clean`.")
endif()

include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

# The layers, lowest first. A folder includes only the folders before it.
set(EBB_LAYERS base config memory resp table types catalog keyspace rules state sessions store acl
               dispatch persist script net replication admin metrics commands server)
foreach(layer IN LISTS EBB_LAYERS)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

include(cmake/Package.cmake)

add_subdirectory(bench)
if(EBB_CLANG_TOOLS)
  add_subdirectory(fuzz)
endif()
