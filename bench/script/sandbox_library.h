/* The part of Lua's library that scripts get, made repeatable and unable to escape the limits. */
#ifndef LAGBENCH_SCRIPT_SANDBOX_LIBRARY_H
#define LAGBENCH_SCRIPT_SANDBOX_LIBRARY_H

#include "bench/script/sandbox.h"

/* `random` and `*print` are read at each use. */
void sandbox_open_library(lua_State *lua, struct random *random,
                          void (*const *print)(const char *line));

#endif
