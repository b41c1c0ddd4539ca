# Libraries that several layers use. One that a single layer needs is found by that layer.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)

if(EBB_TESTS)
  find_package(GTest REQUIRED)
endif()
