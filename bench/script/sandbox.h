/*
 * A Lua state that cannot reach the machine, repeats itself for a seed, and is stopped when it
 * runs too long or takes too much memory. For one thread only: its watchdog is a signal.
 */
#ifndef LAGBENCH_SCRIPT_SANDBOX_H
#define LAGBENCH_SCRIPT_SANDBOX_H

#include <lauxlib.h>
#include <lua.h>

#include "bench/core/error.h"
#include "bench/core/random.h"

struct sandbox;

/* `print` receives what the script prints; NULL discards it. */
struct sandbox *sandbox_new(struct random random, void (*print)(const char *line), void *owner);
void sandbox_free(struct sandbox *sandbox);
/* For lagbench's own scripts: stops counting instructions, which is slow. Other limits hold. */
void sandbox_trust(struct sandbox *sandbox);
/* Counts work done in C towards the limit of the running call. */
void sandbox_spend(lua_State *lua, int64_t instructions);
void sandbox_reseed(struct sandbox *sandbox, struct random random);

lua_State *sandbox_lua(const struct sandbox *sandbox);
void *sandbox_owner(lua_State *lua);

/* Compiles source text and pushes it as a function. `name` starts its error messages. */
bool sandbox_load(struct sandbox *sandbox, const char *name, const char *text, size_t size,
                  struct error *error);
/*
 * As lua_pcall, within the limits; the error names file and line. The memory cap applies only
 * during the call, so pushing its arguments cannot fail.
 */
bool sandbox_call(struct sandbox *sandbox, int arguments, int results, struct error *error);

/* For C functions that Lua calls: raises the error at the caller's line. */
_Noreturn void sandbox_raise(lua_State *lua, const struct error *error);
_Noreturn void sandbox_raise_at(lua_State *lua, int line, const struct error *error);
/* The line of the script that called the running C function; 0 if unknown. */
int sandbox_line(lua_State *lua);
/* Pops a metatable of ours, and hides it from getmetatable so that scripts cannot change it. */
void sandbox_seal_metatable(lua_State *lua);
/* Pushes an array of the table's keys, in the order in which `pairs` visits them. */
void sandbox_push_sorted_keys(lua_State *lua, int table);

#endif
