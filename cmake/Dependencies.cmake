# Libraries that several layers use. One that a single layer needs is found by that layer.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# From its archives, since a dozen shared libraries would be resident for a few functions.
pkg_check_modules(absl REQUIRED absl_btree absl_flat_hash_map absl_flat_hash_set absl_strings)
list(TRANSFORM absl_LIBRARIES REPLACE "^(absl_.*)" "-l:lib\\1.a")

if(EBB_TESTS)
  find_package(GTest REQUIRED)
endif()
