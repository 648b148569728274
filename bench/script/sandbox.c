#include "bench/script/sandbox.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/script/sandbox_library.h"
#include "bench/script/watchdog.h"

enum { INSTRUCTIONS_PER_HOOK = 1000 };

struct sandbox {
    lua_State *lua;
    void *owner;
    void (*print)(const char *line);
    struct random random;
    char *name; /* of the first chunk loaded */
    size_t bytes;
    struct watched_call *watch; /* during a call */
    int64_t instructions;
    int line;     /* the last that the script was seen at */
    bool starved; /* this call was refused memory */
    bool broken;  /* a call was abandoned midway: the state cannot be used */
    struct sandbox *next_broken;
};

/* These are never closed: that would run their `<close>` handlers, which nothing could stop. */
static struct sandbox *volatile broken_sandboxes;

static struct sandbox *sandbox_of(lua_State *lua)
{
    return *(struct sandbox **)lua_getextraspace(lua);
}

/* The innermost line of script, from this level of the stack outwards. */
static int line_from(lua_State *lua, int level)
{
    lua_Debug frame;
    while (lua_getstack(lua, level++, &frame))
        if (lua_getinfo(lua, "l", &frame) && frame.currentline > 0)
            return frame.currentline;
    return 0;
}

int sandbox_line(lua_State *lua)
{
    return line_from(lua, 1);
}

static void *capped_realloc(void *context, void *block, size_t old_size, size_t size)
{
    struct sandbox *sandbox = context;
    size_t others = sandbox->bytes - (block ? old_size : 0);
    size_t cap = (size_t)LIMIT_SCRIPT_MEMORY_MIB << 20;
    if (sandbox->watch && size > (block ? old_size : 0) && (size > cap || others + size > cap)) {
        sandbox->starved = true;
        return NULL;
    }

    void *moved = NULL;
    watchdog_held = 1;
    if (size)
        moved = realloc(block, size);
    else
        free(block);
    watchdog_held = 0;
    /* Told of it, a script could catch the error and go on as if all were well. */
    if (size && !moved)
        memory_exhausted();
    sandbox->bytes = others + size;
    return moved;
}

static void count_instructions(lua_State *lua, lua_Debug *frame)
{
    struct sandbox *sandbox = sandbox_of(lua);
    if (!sandbox->watch && !sandbox->broken)
        return;
    lua_getinfo(lua, "l", frame);
    sandbox->line = frame->currentline;
    sandbox->instructions += INSTRUCTIONS_PER_HOOK;
    if (sandbox->watch && !sandbox->watch->overdue &&
        sandbox->instructions <= LIMIT_SCRIPT_INSTRUCTIONS)
        return;
    /* From here on every instruction fails, so that pcall cannot swallow the error. */
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, 1);
    lua_pushliteral(lua, "too long");
    lua_error(lua);
}

void sandbox_spend(lua_State *lua, int64_t instructions)
{
    sandbox_of(lua)->instructions += instructions;
}

struct sandbox *sandbox_new(struct random random, void (*print)(const char *line), void *owner)
{
    struct sandbox *sandbox = allocate(1, sizeof *sandbox);
    *sandbox = (struct sandbox){ .owner = owner, .print = print, .random = random };
    sandbox->lua = lua_newstate(capped_realloc, sandbox);
    *(struct sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
    sandbox_open_library(sandbox->lua, &sandbox->random, &sandbox->print);
    lua_sethook(sandbox->lua, count_instructions, LUA_MASKCOUNT, INSTRUCTIONS_PER_HOOK);
    watchdog_start();
    return sandbox;
}

void sandbox_trust(struct sandbox *sandbox)
{
    lua_sethook(sandbox->lua, NULL, 0, 0);
}

void sandbox_free(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    if (sandbox->broken) {
        sandbox->next_broken = broken_sandboxes;
        broken_sandboxes = sandbox;
        return;
    }
    lua_close(sandbox->lua);
    free(sandbox->name);
    free(sandbox);
}

void sandbox_reseed(struct sandbox *sandbox, struct random random)
{
    sandbox->random = random;
}

lua_State *sandbox_lua(const struct sandbox *sandbox)
{
    return sandbox->lua;
}

void *sandbox_owner(lua_State *lua)
{
    return sandbox_of(lua)->owner;
}

/* Lua cuts long file names short, so chunks all go by this one, and the real one is put back. */
#define CHUNK "script"

/* Adds the cure to Lua's "attempt to call a nil value (global 'x')". */
static void explain_global(lua_State *lua, struct error *error)
{
    static const char marker[] = "nil value (global '";
    const char *found = strstr(error->message, marker);
    if (!found)
        return;
    found += strlen(marker);
    char *name = text_copy_part(found, strcspn(found, "'"));
    char *barred = text_format("|%s|", name);
    struct hint hint = { .wrong = name };
    lua_pushglobaltable(lua);
    sandbox_push_sorted_keys(lua, -1);
    for (lua_Integer i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; lua_pop(lua, 1), i++)
        if (lua_type(lua, -1) == LUA_TSTRING)
            hint_offer(&hint, lua_tostring(lua, -1));
    lua_pop(lua, 3);

    if (strstr("|io|os|require|package|dofile|loadfile|debug|collectgarbage|", barred))
        error_set(error, EXIT_BAD_INPUT, "%s; scripts run in a sandbox, which has no '%s'",
                  error->message, name);
    else if (hint.nearest[0])
        error_set(error, EXIT_BAD_INPUT, "%s; did you mean '%s'?", error->message, hint.nearest);
    free(barred);
    free(name);
}

static void locate(const struct sandbox *sandbox, struct error *error)
{
    if (sandbox->line > 0)
        error_locate(error, "%s:%d", sandbox->name, sandbox->line);
    else
        error_locate(error, "%s", sandbox->name);
}

/* Turns the error value on the stack into a message that starts with file and line. */
static void take_error(struct sandbox *sandbox, struct error *error)
{
    lua_State *lua = sandbox->lua;
    const char *message = lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "the script failed";
    if (text_starts(message, CHUNK ":")) {
        error_set(error, EXIT_BAD_INPUT, "%s%s", sandbox->name, message + strlen(CHUNK));
    } else {
        error_set(error, EXIT_BAD_INPUT, "%s", message);
        locate(sandbox, error);
    }
    lua_pop(lua, 1);
    explain_global(lua, error);
}

bool sandbox_load(struct sandbox *sandbox, const char *name, const char *text, size_t size,
                  struct error *error)
{
    if (!sandbox->name)
        sandbox->name = text_copy(name);
    if (size > 1 && text[0] == '#') { /* a "#!" line; its end stays, to keep the numbering */
        const char *end = memchr(text, '\n', size);
        size = end ? size - (size_t)(end - text) : 0;
        text = end ? end : text;
    }
    if (luaL_loadbufferx(sandbox->lua, text, size, "=" CHUNK, "t") == LUA_OK)
        return true;
    take_error(sandbox, error);
    return false;
}

/* Runs before the stack unwinds, which is the last chance to see where the script was. */
static int note_line(lua_State *lua)
{
    int line = line_from(lua, 1);
    if (line)
        sandbox_of(lua)->line = line;
    return 1;
}

static int protected_call(struct sandbox *sandbox, int arguments, int results)
{
    lua_State *lua = sandbox->lua;
    int handler = lua_gettop(lua) - arguments;
    lua_pushcfunction(lua, note_line);
    lua_insert(lua, handler);
    int status = lua_pcall(lua, arguments, results, handler);
    lua_remove(lua, handler);
    return status;
}

static bool fail_too_long(struct sandbox *sandbox, struct error *error)
{
    error_set(error, EXIT_BAD_INPUT,
              "the script ran past the limit of %d million instructions or %d s in one call; "
              "does it loop forever?",
              LIMIT_SCRIPT_INSTRUCTIONS / 1000000, LIMIT_SCRIPT_SECONDS);
    locate(sandbox, error);
    return false;
}

bool sandbox_call(struct sandbox *sandbox, int arguments, int results, struct error *error)
{
    if (sandbox->broken)
        return fail_too_long(sandbox, error);

    struct watched_call watch;
    struct watched_call *outer = sandbox->watch;
    watch.seconds = watch.overdue = 0;
    if (sigsetjmp(watch.escape, 0)) {
        watch_end(&watch);
        sandbox->watch = outer;
        sandbox->broken = true;
        sandbox->line = line_from(sandbox->lua, 0);
        return fail_too_long(sandbox, error);
    }
    if (!outer) {
        sandbox->instructions = 0;
        sandbox->starved = false;
    }
    sandbox->watch = &watch;
    watch_begin(&watch);
    int status = protected_call(sandbox, arguments, results);
    watch_end(&watch);
    sandbox->watch = outer;
    if (status == LUA_OK)
        return true;

    if (watch.overdue || sandbox->instructions > LIMIT_SCRIPT_INSTRUCTIONS) {
        fail_too_long(sandbox, error);
    } else if (sandbox->starved) {
        error_set(error, EXIT_BAD_INPUT, "the script needs more memory than the limit of %d MiB",
                  LIMIT_SCRIPT_MEMORY_MIB);
        locate(sandbox, error);
    } else {
        take_error(sandbox, error);
        return false;
    }
    lua_pop(sandbox->lua, 1);
    return false;
}

_Noreturn void sandbox_raise_at(lua_State *lua, int line, const struct error *error)
{
    lua_pushfstring(lua, CHUNK ":%d: %s", line, error->message);
    lua_error(lua);
    abort();
}

_Noreturn void sandbox_raise(lua_State *lua, const struct error *error)
{
    sandbox_raise_at(lua, sandbox_line(lua), error);
}

void sandbox_seal_metatable(lua_State *lua)
{
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 1);
}
