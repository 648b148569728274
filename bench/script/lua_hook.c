/* on_packet: the packet as a scenario's rule sees it. */
#include "bench/script/script.h"

#include <string.h>

#include "bench/core/limits.h"
#include "bench/core/memory.h"

#define PACKET_TYPE "packet"

enum { MOST_DUPLICATES = 100, MOST_PAYLOAD_BYTES = 65000 };

/*
 * Lua holds a pointer to this, a new one for each call and NULL afterwards, so that a packet which
 * a rule keeps never stands for a later one. That object's user value keeps a new payload alive.
 */
struct hooked_packet {
    const struct packet *packet;
    struct verdict *verdict;
    struct ip_view view;
    int64_t now_ns;
};

static const char hooked_key; /* its address is the last object's place in the registry */

static struct hooked_packet *self(lua_State *lua)
{
    struct hooked_packet **hooked = luaL_testudata(lua, 1, PACKET_TYPE);
    if (!hooked)
        script_refuse(lua, NULL, "write packet:method() with a colon, not a dot");
    if (!*hooked)
        script_refuse(
            lua, NULL,
            "a packet can be used only while on_packet is handling it; keep its fields instead");
    return *hooked;
}

static int drop(lua_State *lua)
{
    self(lua)->verdict->drop = true;
    return 0;
}

static int delay(lua_State *lua)
{
    struct verdict *verdict = self(lua)->verdict;
    verdict->delay_ns =
        time_min(verdict->delay_ns + script_time(lua, 2, "delay", 0), LIMIT_DURATION_NS);
    return 0;
}

static int duplicate(lua_State *lua)
{
    struct verdict *verdict = self(lua)->verdict;
    verdict->duplicates +=
        lua_isnone(lua, 2) ? 1 : script_count(lua, 2, "duplicate", 0, MOST_DUPLICATES);
    if (verdict->duplicates > MOST_DUPLICATES)
        script_refuse(lua, NULL, "the limit is %d duplicates of a packet", MOST_DUPLICATES);
    return 0;
}

static void push_unless_zero(lua_State *lua, uint32_t number)
{
    if (number)
        lua_pushinteger(lua, number);
    else
        lua_pushnil(lua);
}

/* By the script's numbers, in which a dedicated host is 0. */
static void push_peer(lua_State *lua, uint32_t peer)
{
    if (peer)
        lua_pushinteger(lua, peer - script_of(lua)->hosts);
    else
        lua_pushnil(lua);
}

static const char *protocol_name(uint8_t protocol)
{
    if (protocol == PROTOCOL_ICMP || protocol == PROTOCOL_ICMP6)
        return "icmp";
    return protocol == PROTOCOL_UDP ? "udp" : protocol == PROTOCOL_TCP ? "tcp" : "other";
}

static int read_field(lua_State *lua)
{
    enum { FROM, TO, BROADCAST, PROTOCOL, SOURCE_PORT, PORT, PAYLOAD, SIZE, TIME, FIRST_METHOD };
    static const char *const names[] = { "from",        "to",   "broadcast", "protocol",
                                         "source_port", "port", "payload",   "size",
                                         "time",        "drop", "delay",     "duplicate" };
    static const lua_CFunction methods[] = { drop, delay, duplicate };
    const struct hooked_packet *hooked = self(lua);
    const char *name = luaL_tolstring(lua, 2, NULL);
    size_t field = 0;
    while (field < COUNT_OF(names) && strcmp(name, names[field]) != 0)
        field++;
    if (field == COUNT_OF(names)) {
        struct hint hint = { .wrong = name };
        for (size_t i = 0; i < COUNT_OF(names); i++)
            hint_offer(&hint, names[i]);
        script_refuse(lua, NULL, "a packet has no '%.80s'; %s", name, hint_text(&hint));
    }

    const struct verdict *verdict = hooked->verdict;
    const uint8_t *payload = verdict->payload ? verdict->payload : hooked->view.payload;
    size_t size = verdict->payload ? verdict->payload_size : hooked->view.payload_present;
    switch (field) {
    case FROM:
    case TO:
        push_peer(lua, field == TO ? hooked->packet->to_peer : hooked->packet->from_peer);
        break;
    case BROADCAST:
        lua_pushboolean(lua, hooked->packet->broadcast);
        break;
    case PROTOCOL:
        lua_pushstring(lua, protocol_name(hooked->view.protocol));
        break;
    case SOURCE_PORT:
    case PORT:
        push_unless_zero(lua, field == PORT ? hooked->view.target_port : hooked->view.source_port);
        break;
    case PAYLOAD:
        lua_pushlstring(lua, (const char *)payload, size);
        break;
    case SIZE:
        lua_pushinteger(lua, (lua_Integer)size);
        break;
    case TIME:
        lua_pushnumber(lua, time_to_s(hooked->now_ns));
        break;
    default:
        lua_pushcfunction(lua, methods[field - FIRST_METHOD]);
    }
    return 1;
}

static int write_field(lua_State *lua)
{
    struct hooked_packet *hooked = self(lua);
    const struct ip_view *view = &hooked->view;
    if (strcmp(luaL_tolstring(lua, 2, NULL), "payload") != 0 || lua_type(lua, 3) != LUA_TSTRING)
        script_refuse(lua, NULL,
                      "only a packet's payload can be set, to a string; see also "
                      "packet:drop(), packet:delay(TIME) and packet:duplicate()");
    size_t size;
    const char *payload = lua_tolstring(lua, 3, &size);
    bool fits = view->protocol == PROTOCOL_UDP
                    ? size <= MOST_PAYLOAD_BYTES
                    : view->protocol == PROTOCOL_TCP && size == view->payload_present;
    if (!fits || view->fragment || !view->transport)
        script_refuse(lua, NULL,
                      "a new payload needs a whole UDP datagram and at most %d bytes, "
                      "or a TCP segment and the same size; test packet.protocol",
                      MOST_PAYLOAD_BYTES);
    hooked->verdict->payload = (const uint8_t *)payload;
    hooked->verdict->payload_size = size;
    lua_pushvalue(lua, 3);
    lua_setiuservalue(lua, 1, 1);
    return 0;
}

static void judge(void *context, int64_t now_ns, const struct packet *packet,
                  struct verdict *verdict)
{
    const struct declared_medium *declared = context;
    struct script *script = declared->script;
    lua_State *lua = sandbox_lua(script->sandbox);
    struct ip_view view;
    if (script->scenario.failure.status || !frame_parse(packet->frame, packet->size, &view))
        return;

    struct hooked_packet hooked = { packet, verdict, view, now_ns };
    struct hooked_packet **handle = lua_newuserdatauv(lua, sizeof(struct hooked_packet *), 1);
    *handle = &hooked;
    luaL_setmetatable(lua, PACKET_TYPE);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, declared->hook);
    lua_pushvalue(lua, -2);
    struct error error;
    bool called = sandbox_call(script->sandbox, 1, 1, &error);
    *handle = NULL;
    if (called) {
        bool returned = !lua_isnil(lua, -1);
        lua_pop(lua, 1);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, &hooked_key);
        if (!returned)
            return;
        error_set(&error, EXIT_BAD_INPUT,
                  "%s:%d: on_packet's function returned a value, which would do nothing; call "
                  "packet:drop(), packet:delay(TIME) or packet:duplicate(), or set packet.payload",
                  script->label, declared->hook_line);
    }
    scenario_abort(&script->scenario, &error);
}

void hook_install(struct declared_medium *declared)
{
    medium_set_hook(declared->medium,
                    (struct packet_hook){ declared->hook >= 0 ? judge : NULL, declared });
}

void hooks_register(lua_State *lua)
{
    luaL_newmetatable(lua, PACKET_TYPE);
    luaL_setfuncs(
        lua, (const luaL_Reg[]){ { "__index", read_field }, { "__newindex", write_field }, { 0 } },
        0);
    sandbox_seal_metatable(lua);
}
