# The C++ build of Lua, whose errors unwind destructors. Debian's shared `bit` module would bring
# in the C build beside it, so both come from their archives.
find_path(LUA_INCLUDE_DIR lua-bitop.h PATH_SUFFIXES lua5.1 REQUIRED)
find_library(LUA_LIBRARY liblua5.1-c++.a REQUIRED)
find_library(LUA_BIT_LIBRARY liblua5.1-bitop.a REQUIRED)
find_package(OpenSSL REQUIRED)

ebb_layer(script ebb_dispatch ${LUA_BIT_LIBRARY} ${LUA_LIBRARY} OpenSSL::Crypto)
target_include_directories(ebb_script SYSTEM PUBLIC ${LUA_INCLUDE_DIR})

# Lua's calls of luaS_newlstr(), under its C++ name, go to lua/string_table.cc instead.
set(lua_intern _Z12luaS_newlstrP9lua_StatePKcm)
target_link_options(ebb_script INTERFACE LINKER:--wrap=${lua_intern}
                    LINKER:--undefined=__wrap_${lua_intern})
