# A toolchain file for the two jobs that GCC cannot do: clang-tidy and libFuzzer. Clang compiles
# against the C++ library of the default GCC.
set(CMAKE_CXX_COMPILER clang++-22)
set(EBB_CLANG_TOOLS ON)

execute_process(COMMAND g++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET libgcc PARENT_PATH gcc_directory)
set(CMAKE_CXX_FLAGS_INIT "--gcc-install-dir=${gcc_directory} -Wno-c23-extensions -Wno-c2y-extensions")
