cmake_minimum_required(VERSION 3.25)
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
