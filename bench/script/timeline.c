/* What a scenario does as time passes: at, every and now. */
#include "bench/script/script.h"

#include <stdlib.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/core/units.h"

/* More than this within one second of scenario time means that time would hardly move. */
enum { MOST_CALLS_A_SECOND = 200000 };

struct call {
    struct timer timer;
    struct timer entry; /* in the agenda */
    struct script *script;
    struct call *next_spare;
    int function; /* a Lua reference */
    int line;
    int64_t interval_ns;
};

struct scheduled_calls {
    struct call **calls;
    size_t count, capacity;
    struct call *spare;
    struct event_queue *agenda; /* never runs: it only knows which call is next */
    int64_t second;
    uint32_t calls_this_second;
};

static bool invoke(struct call *call, int64_t now_ns, bool *again, struct error *error)
{
    struct script *script = call->script;
    struct scheduled_calls *timeline = script->timeline;
    if (timeline->second != now_ns / NS_PER_S) {
        timeline->second = now_ns / NS_PER_S;
        timeline->calls_this_second = 0;
    }
    if (++timeline->calls_this_second > MOST_CALLS_A_SECOND)
        return fail(error,
                    "%s:%d: over the limit of %d timed calls in one second; does a call "
                    "schedule itself forever?",
                    script->label, call->line, MOST_CALLS_A_SECOND);

    lua_State *lua = sandbox_lua(script->sandbox);
    script->deferred_line = call->line;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, call->function);
    lua_pushnumber(lua, time_to_s(now_ns));
    if (!sandbox_call(script->sandbox, 1, 1, error))
        return false;
    *again = call->interval_ns && (lua_isnil(lua, -1) || lua_toboolean(lua, -1));
    lua_pop(lua, 1);
    return true;
}

static void schedule(struct call *call, int64_t due_ns)
{
    timer_set(call->script->scenario.events, &call->timer, due_ns);
    timer_set(call->script->timeline->agenda, &call->entry, due_ns);
}

static void fire(void *context, int64_t now_ns)
{
    struct call *call = context;
    struct script *script = call->script;
    struct error error;
    bool again = false;
    timer_cancel(script->timeline->agenda, &call->entry);
    if (!invoke(call, now_ns, &again, &error)) {
        scenario_abort(&script->scenario, &error);
    } else if (again) {
        schedule(call, now_ns + call->interval_ns);
    } else {
        luaL_unref(sandbox_lua(script->sandbox), LUA_REGISTRYINDEX, call->function);
        call->next_spare = script->timeline->spare;
        script->timeline->spare = call;
    }
}

void timeline_add(lua_State *lua, int64_t due_ns, int64_t interval_ns)
{
    struct script *script = script_of(lua);
    struct scheduled_calls *timeline = script->timeline;
    int function = luaL_ref(lua, LUA_REGISTRYINDEX);
    struct call *call = timeline->spare;
    if (call) {
        timeline->spare = call->next_spare;
    } else {
        if (timeline->count == LIMIT_TIMELINE_ENTRIES)
            script_refuse(lua, NULL, "over the limit of %d pending calls; use every",
                          LIMIT_TIMELINE_ENTRIES);
        timeline->calls =
            grow(timeline->calls, &timeline->capacity, timeline->count + 1, sizeof(struct call *));
        call = timeline->calls[timeline->count++] = allocate(1, sizeof *call);
    }
    *call = (struct call){
        .timer = { .fire = fire, .context = call },
        .script = script,
        .function = function,
        .line = script_line(lua, NULL),
        .interval_ns = interval_ns,
    };
    script->declared = true;
    schedule(call, due_ns);
}

/* Its upvalues are a function and that function's arguments. */
static int call_deferred(lua_State *lua)
{
    int count = 0;
    for (lua_settop(lua, 0); !lua_isnone(lua, lua_upvalueindex(count + 1));)
        lua_pushvalue(lua, lua_upvalueindex(++count));
    lua_call(lua, count - 1, 0);
    return 0;
}

bool timeline_defer(lua_State *lua, lua_CFunction function)
{
    enum { MOST_ARGUMENTS = 4 };
    if (script_of(lua)->running)
        return false;
    if (lua_gettop(lua) > MOST_ARGUMENTS)
        lua_settop(lua, MOST_ARGUMENTS);
    lua_pushcfunction(lua, function);
    lua_insert(lua, 1);
    lua_pushcclosure(lua, call_deferred, lua_gettop(lua));
    timeline_add(lua, 0, 0);
    return true;
}

static void check_function(lua_State *lua, const char *name)
{
    if (!lua_isfunction(lua, 2) || lua_gettop(lua) > 2)
        script_refuse(lua, NULL, "%s takes a time and a function: %s(\"5s\", function() ... end)",
                      name, name);
}

static int at(lua_State *lua)
{
    int64_t due_ns = script_time(lua, 1, "at", 0);
    int64_t now_ns = events_now(script_of(lua)->scenario.events);
    check_function(lua, "at");
    if (due_ns < now_ns)
        script_refuse(lua, NULL, "at: %s has passed; times count from the start, and it is now %s",
                      format_time(due_ns).text, format_time(now_ns).text);
    timeline_add(lua, due_ns, 0);
    return 0;
}

static int every(lua_State *lua)
{
    int64_t interval_ns = script_time(lua, 1, "every", 100 * NS_PER_US);
    check_function(lua, "every");
    timeline_add(lua, events_now(script_of(lua)->scenario.events) + interval_ns, interval_ns);
    return 0;
}

static int now(lua_State *lua)
{
    lua_pushnumber(lua, time_to_s(events_now(script_of(lua)->scenario.events)));
    return 1;
}

void timeline_register(lua_State *lua)
{
    script_of(lua)->timeline = allocate(1, sizeof(struct scheduled_calls));
    script_of(lua)->timeline->agenda = events_new();
    lua_register(lua, "at", at);
    lua_register(lua, "every", every);
    lua_register(lua, "now", now);
}

int64_t timeline_next_ns(const struct script *script)
{
    return events_next(script->timeline->agenda);
}

int64_t timeline_last_ns(const struct script *script, int *line)
{
    int64_t last_ns = 0;
    for (size_t i = 0; i < script->timeline->count; i++) {
        const struct call *call = script->timeline->calls[i];
        if (timer_is_set(&call->timer) && call->timer.due_ns > last_ns) {
            last_ns = call->timer.due_ns;
            *line = call->line;
        }
    }
    return last_ns;
}

static bool mentions(const struct call *call, const char *name)
{
    lua_State *lua = sandbox_lua(call->script->sandbox);
    lua_Debug function;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, call->function);
    lua_getinfo(lua, ">S", &function);
    return script_calls(call->script, name, function.linedefined, function.lastlinedefined);
}

/* One that repeats would hold up a run with no duration for ever, so it takes more to count. */
bool timeline_may_call(const struct script *script, const char *name)
{
    int64_t end_ns = scenario_end_ns(&script->scenario);
    for (size_t i = 0; i < script->timeline->count; i++) {
        const struct call *call = script->timeline->calls[i];
        if (timer_is_set(&call->timer) && call->timer.due_ns < end_ns &&
            (!call->interval_ns || end_ns != TIME_NEVER || mentions(call, name)))
            return true;
    }
    return false;
}

void timeline_release(struct script *script)
{
    if (!script->timeline)
        return;
    for (size_t i = 0; i < script->timeline->count; i++)
        free(script->timeline->calls[i]);
    free(script->timeline->calls);
    events_free(script->timeline->agenda);
    free(script->timeline);
}
