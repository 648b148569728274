#include "bench/script/lua_topology.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/script/lua_peer.h"
#include "probes/topologies/game_settings.h"

/* What the file sees while it is only being asked for its settings. */
enum { SURVEY_PEERS = 4, SURVEY_RATE_HZ = 35 };
enum { MOST_EXTRA_PEERS = 32 };

/* Without metamethods, which could raise an error outside a protected call. */
static bool push_function(lua_State *lua, const char *name)
{
    lua_pushglobaltable(lua);
    lua_pushstring(lua, name);
    bool found = lua_rawget(lua, -2) == LUA_TFUNCTION;
    lua_remove(lua, -2);
    if (!found)
        lua_pop(lua, 1);
    return found;
}

static bool run_file(struct lua_peer *peer, uint32_t self, uint32_t peer_count, double rate_hz,
                     struct error *error)
{
    const struct lua_topology *topology = peer->topology;
    lua_State *lua = sandbox_lua(peer->sandbox);
    lua_peer_register(lua);
    lua_pushinteger(lua, self);
    lua_setglobal(lua, "me");
    lua_pushinteger(lua, peer_count);
    lua_setglobal(lua, "peer_count");
    lua_pushnumber(lua, rate_hz);
    lua_setglobal(lua, "tic_rate");
    return sandbox_load(peer->sandbox, topology->topology.name, topology->text, topology->size,
                        error) &&
           sandbox_call(peer->sandbox, 0, 0, error);
}

/* Calls the function under the arguments. An error ends the run. */
static void call(struct lua_peer *peer, int64_t now_ns, int arguments)
{
    struct error error;
    peer->now_ns = now_ns;
    if (sandbox_call(peer->sandbox, arguments, 0, &error))
        return;
    peer->failed = true;
    error_set(&error, error.status, "%s (on peer %u, at %.3f s)", error.message, peer->node.self,
              time_to_s(now_ns));
    peer->node.host->abort(peer->node.host, &error);
}

static bool push_hook(struct lua_peer *peer, const char *name)
{
    return !peer->failed && push_function(sandbox_lua(peer->sandbox), name);
}

static void tick(struct node *node, int64_t now_ns)
{
    struct lua_peer *peer = (struct lua_peer *)node;
    peer->sends = 0;
    if (push_hook(peer, "tick"))
        call(peer, now_ns, 0);
}

static bool resembles_receive(const char *name)
{
    struct hint hint = { .wrong = name };
    hint_offer(&hint, "receive");
    return (hint.nearest[0] && hint.nearest_distance <= strlen("on_")) || text_same(name, "recv");
}

/* A peer may have no use for packets, but a misspelt name must not make it deaf. */
static void check_deafness(struct lua_peer *peer)
{
    lua_State *lua = sandbox_lua(peer->sandbox);
    peer->deafness_checked = true;
    lua_pushglobaltable(lua);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (peer->failed || lua_type(lua, -2) != LUA_TSTRING || !lua_isfunction(lua, -1) ||
            !resembles_receive(lua_tostring(lua, -2)))
            continue;
        lua_Debug function;
        struct error error;
        lua_pushvalue(lua, -1);
        lua_getinfo(lua, ">S", &function);
        error_set(&error, EXIT_BAD_INPUT, "%s:%d: '%s' is never called; did you mean 'receive'?",
                  peer->topology->topology.name, function.linedefined, lua_tostring(lua, -2));
        peer->failed = true;
        peer->node.host->abort(peer->node.host, &error);
    }
    lua_pop(lua, 1);
}

static void receive(struct node *node, int64_t now_ns, uint32_t from, const uint8_t *payload,
                    size_t size)
{
    struct lua_peer *peer = (struct lua_peer *)node;
    lua_State *lua = sandbox_lua(peer->sandbox);
    node->calls->update(node, now_ns);
    if (!push_hook(peer, "receive")) {
        if (!peer->deafness_checked)
            check_deafness(peer);
        return;
    }
    lua_pushinteger(lua, from);
    lua_pushlstring(lua, (const char *)payload, size);
    call(peer, now_ns, 2);
}

static void update(struct node *node, int64_t now_ns)
{
    struct lua_peer *peer = (struct lua_peer *)node;
    lua_State *lua = sandbox_lua(peer->sandbox);
    if (!peer->running) {
        peer->running = true;
        if (push_hook(peer, "start"))
            call(peer, now_ns, 0);
    }
    while (peer->alarm_count && !peer->failed) {
        struct lua_alarm alarm = peer->alarms[peer->alarm_count - 1];
        if (alarm.due_ns > now_ns) {
            node_wake_at(node, alarm.due_ns);
            return;
        }
        peer->alarm_count--;
        lua_rawgeti(lua, LUA_REGISTRYINDEX, alarm.function);
        luaL_unref(lua, LUA_REGISTRYINDEX, alarm.function);
        call(peer, now_ns, 0);
    }
}

static void finish(struct node *node, int64_t now_ns)
{
    struct lua_peer *peer = (struct lua_peer *)node;
    (void)now_ns;
    peer->running = false;
    sandbox_free(peer->sandbox);
    free(peer->alarms);
}

static void *start(const struct topology *topology, struct peer_host *host, struct error *error)
{
    static const struct node_calls calls = {
        .tick = tick, .receive_raw = receive, .update = update, .finish = finish
    };
    struct lua_peer *peer = node_new(sizeof(*peer), host, &calls);
    peer->topology = (const struct lua_topology *)topology;
    peer->node.playing = true;
    peer->sandbox = sandbox_new(peer->node.random, peer->topology->print, peer);
    if (!run_file(peer, host->self, host->peer_count, game_rate_hz(host->game), error)) {
        node_stop(peer, 0);
        return NULL;
    }
    node_wake_at(&peer->node, events_now(host->events));
    return peer;
}

static bool plan(const struct topology *topology, struct settings *game, uint32_t players,
                 uint32_t *peer_count, struct error *error)
{
    struct lua_peer *survey = ((const struct lua_topology *)topology)->survey;
    lua_State *lua = sandbox_lua(survey->sandbox);
    (void)game;
    if (!topology_check_mesh(topology, players, error))
        return false;
    if (!push_function(lua, "plan"))
        return true;
    lua_pushinteger(lua, players);
    survey->failed = !sandbox_call(survey->sandbox, 1, 1, error);
    if (survey->failed)
        return false;
    if (lua_type(lua, -1) == LUA_TSTRING) {
        error_set(error, EXIT_BAD_INPUT, "%s: %s", topology->name, lua_tostring(lua, -1));
        lua_pop(lua, 1);
        return false;
    }
    lua_Integer count = lua_isnil(lua, -1) ? players : lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    survey->failed = count < players || count > players + MOST_EXTRA_PEERS;
    if (survey->failed)
        return fail(
            error, "%s: plan must return the number of peers, from %u to %u, or a reason to refuse",
            topology->name, players, players + MOST_EXTRA_PEERS);
    *peer_count = (uint32_t)count;
    return true;
}

static bool survey(struct lua_topology *topology, struct error *error)
{
    const char *name = topology->topology.name;
    struct lua_peer *peer = topology->survey = allocate(1, sizeof(*peer));
    peer->topology = peer->learning = topology;
    peer->sandbox = sandbox_new(random_stream(0, "survey"), NULL, peer);
    if (memchr(topology->text, 0, topology->size))
        return fail(error, "%s is not text; a topology is Lua source", name);
    if (!run_file(peer, 1, SURVEY_PEERS, SURVEY_RATE_HZ, error))
        return false;
    peer->learning = NULL;
    lua_State *lua = sandbox_lua(peer->sandbox);
    if (!push_function(lua, "tick") && !push_function(lua, "start"))
        return fail(error,
                    "%s:1: a topology defines a global function tick() or start(), and "
                    "usually receive(from, payload)",
                    name);
    lua_pop(lua, 1);
    return true;
}

struct topology *lua_topology_new(const char *name, const char *text, size_t size,
                                  void (*print)(const char *line), struct error *error)
{
    struct lua_topology *topology = allocate(1, sizeof(*topology));
    *topology = (struct lua_topology){
        .topology = { .name = text_copy(name),
                      .summary = "A protocol written in Lua",
                      .tables = topology->tables,
                      .plan = plan,
                      .start = start,
                      .receive = node_receive,
                      .stop = node_stop,
                      .suspend = node_suspend,
                      .restarts = true },
        .text = text,
        .size = size,
        .print = print,
        .table = { topology->settings, 0, LIMIT_LUA_SETTINGS * sizeof(union lua_setting_value) },
        .tables = { &topology->table, &machine_table, NULL },
    };
    if (survey(topology, error))
        return &topology->topology;
    lua_topology_free(&topology->topology);
    return NULL;
}

bool lua_topology_is_faulty(const struct topology *topology)
{
    return topology && ((const struct lua_topology *)topology)->survey->failed;
}

void lua_topology_free(struct topology *topology)
{
    struct lua_topology *own = (struct lua_topology *)topology;
    if (!own)
        return;
    own->survey->learning = NULL;
    sandbox_free(own->survey->sandbox);
    for (size_t i = 0; i < own->table.count; i++) {
        free((char *)own->settings[i].name);
        free((char *)own->settings[i].initial);
        free((char *)own->settings[i].help);
    }
    free(own->survey);
    free((char *)topology->name);
    free(own);
}
