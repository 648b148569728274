#include "bench/script/lua_dissector.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/embedded.h"
#include "bench/core/flow_key.h"
#include "bench/core/memory.h"
#include "bench/core/units.h"
#include "bench/os/input_file.h"
#include "bench/script/protocol_finder.h"
#include "bench/script/stream_dissector.h"

enum {
    MOST_PORTS = 64,
    MOST_PREFIXES = 16,
    MOST_PREFIX_BYTES = 32,
    MOST_REFUSALS = 16,        /* in a row; after that the script sees no more of the flow */
    MOST_CONVERSATIONS = 8192, /* past it, all are forgotten */
    ENDPOINT_BYTES = 16 + 2,
};

/* What stays on the Lua stack. Flows are keyed by both ends. */
enum { SLOT_DISSECT = 1, SLOT_FLOWS };

struct lua_dissector {
    struct dissector dissector;
    struct sandbox *sandbox;
    char *source, *name;
    uint16_t ports[MOST_PORTS];
    size_t port_count;
    struct prefix {
        uint8_t bytes[MOST_PREFIX_BYTES];
        size_t size;
        uint32_t
            head_mask; /* those of the first four bytes that it has: they nearly always decide */
    } prefixes[MOST_PREFIXES];
    size_t prefix_count;
    size_t conversations;
    struct stream_dissector streams;
    struct hash_map refusals; /* by flow: 1, plus those in a row */
};

static bool has_port(const struct lua_dissector *self, const struct ip_view *datagram)
{
    bool port = self->port_count == 0;
    for (size_t i = 0; i < self->port_count && !port; i++)
        port = self->ports[i] == datagram->source_port || self->ports[i] == datagram->target_port;
    return port;
}

static bool starts_with(const struct ip_view *datagram, const struct prefix *prefix)
{
    if (datagram->payload_present >= sizeof prefix->head_mask &&
        (read_le32(datagram->payload) & prefix->head_mask) != read_le32(prefix->bytes))
        return false;
    return prefix->size <= datagram->payload_present &&
           memcmp(prefix->bytes, datagram->payload, prefix->size) == 0;
}

/* Decided without Lua, so that other traffic costs next to nothing. */
static bool is_wanted(const struct lua_dissector *self, const struct ip_view *datagram)
{
    bool port = has_port(self, datagram), prefix = self->prefix_count == 0;
    for (size_t i = 0; i < self->prefix_count && port && !prefix; i++)
        prefix = starts_with(datagram, &self->prefixes[i]);
    return port && prefix;
}

static void push_ends(lua_State *lua, const struct ip_view *datagram, bool reverse)
{
    uint8_t ends[2][ENDPOINT_BYTES] = { 0 };
    size_t address_size = datagram->version == 4 ? 4 : 16;
    memcpy(ends[reverse], datagram->source, address_size);
    write_be16(ends[reverse] + 16, datagram->source_port);
    memcpy(ends[!reverse], datagram->target, address_size);
    write_be16(ends[!reverse] + 16, datagram->target_port);
    lua_pushlstring(lua, (const char *)ends, sizeof ends);
}

static void forget_flows(struct lua_dissector *self, lua_State *lua)
{
    lua_newtable(lua);
    lua_replace(lua, SLOT_FLOWS);
    hash_map_free(&self->refusals, NULL);
    self->refusals = (struct hash_map){ 0 };
    self->conversations = 0;
}

/* Pushes the script's own table for this direction. Its `reverse` is the other direction's. */
static void push_flow(struct lua_dissector *self, lua_State *lua, const struct ip_view *datagram)
{
    push_ends(lua, datagram, false);
    if (lua_rawget(lua, SLOT_FLOWS) == LUA_TTABLE)
        return;
    lua_pop(lua, 1);
    if (self->conversations == MOST_CONVERSATIONS)
        forget_flows(self, lua);
    self->conversations++;

    lua_newtable(lua);
    lua_newtable(lua);
    int forward = lua_gettop(lua) - 1;
    for (int reverse = 0; reverse <= 1; reverse++) {
        lua_pushvalue(lua, forward + !reverse);
        lua_setfield(lua, forward + reverse, "reverse");
        push_ends(lua, datagram, reverse);
        lua_pushvalue(lua, forward + reverse);
        lua_rawset(lua, SLOT_FLOWS);
    }
    lua_pop(lua, 1);
}

static void push_packet(lua_State *lua, const struct ip_view *datagram)
{
    lua_createtable(lua, 0, 6);
    lua_pushlstring(lua, (const char *)datagram->payload, datagram->payload_present);
    lua_setfield(lua, -2, "payload");
    /* The UDP header knows the size of a fragmented datagram too. */
    bool tcp = datagram->protocol == PROTOCOL_TCP;
    size_t udp_size = tcp ? 0 : read_be16(datagram->transport + 4);
    lua_pushinteger(lua, (lua_Integer)(udp_size >= 8 ? udp_size - 8 : datagram->payload_size));
    lua_setfield(lua, -2, "size");
    lua_pushinteger(lua, datagram->source_port);
    lua_setfield(lua, -2, "source_port");
    lua_pushinteger(lua, datagram->target_port);
    lua_setfield(lua, -2, "port");
    if (tcp) {
        lua_pushboolean(lua, true);
        lua_setfield(lua, -2, "tcp");
    }
}

static bool to_whole(lua_State *lua, int index, lua_Integer most, lua_Integer *value)
{
    int whole = 0;
    *value = lua_type(lua, index) == LUA_TNUMBER ? lua_tointegerx(lua, index, &whole) : 0;
    return whole && *value >= 0 && *value <= most;
}

static bool is_word(lua_State *lua, int index, const char *word)
{
    return lua_type(lua, index) == LUA_TSTRING && strcmp(lua_tostring(lua, index), word) == 0;
}

/* From the three results on top of the stack. */
static bool read_results(const struct lua_dissector *self, lua_State *lua, struct dissection *found,
                         struct error *error)
{
    lua_Integer first, count = 1;
    found->left = is_word(lua, -3, "left");
    if (found->left || !lua_toboolean(lua, -3))
        return true;
    found->sampled = is_word(lua, -1, "sampled");
    found->latest = is_word(lua, -1, "latest");
    if (!to_whole(lua, -3, UINT32_MAX, &first) ||
        (!lua_isnil(lua, -2) && !to_whole(lua, -2, UINT16_MAX, &count)) ||
        (!lua_isnil(lua, -1) && !found->sampled && !found->latest))
        return fail(error,
                    "%s: dissect must return FIRST_TIC [, COUNT [, \"sampled\" or \"latest\"]] in "
                    "whole numbers "
                    "from 0, or \"left\", false or nothing",
                    self->source);
    found->tics = (struct tic_span){ (uint32_t)first, (uint32_t)count };
    return true;
}

/* From the packet's table, at `index`. */
static bool read_notes(const struct lua_dissector *self, lua_State *lua, int index,
                       struct dissection *found, struct error *error)
{
    lua_Integer sequence = 0;
    lua_pushliteral(lua, "sequence");
    found->numbered = lua_rawget(lua, index) != LUA_TNIL;
    if (found->numbered && !to_whole(lua, -1, LUA_MAXINTEGER, &sequence))
        return fail(error, "%s: packet.sequence must be a whole number from 0", self->source);
    found->sequence = (uint32_t)sequence;
    lua_pushliteral(lua, "recognised");
    lua_rawget(lua, index);
    found->recognised = lua_toboolean(lua, -1) || found->numbered || found->tics.count > 0;
    return true;
}

/* `tally` is the flow's entry in `refusals`, or 0. Apart, so that the test before it stays cheap.
 */
__attribute__((noinline)) static bool call_script(struct lua_dissector *self,
                                                  const struct ip_view *datagram, uint64_t tally,
                                                  struct dissection *found, struct error *error)
{
    lua_State *lua = sandbox_lua(self->sandbox);
    lua_settop(lua, SLOT_FLOWS);
    push_packet(lua, datagram);
    int packet = lua_gettop(lua);
    lua_pushvalue(lua, SLOT_DISSECT);
    lua_pushvalue(lua, packet);
    push_flow(self, lua, datagram);
    if (!sandbox_call(self->sandbox, 2, 3, error))
        return false;
    bool refused = lua_isboolean(lua, -3) && !lua_toboolean(lua, -3);
    if (refused || tally > 1)
        hash_map_put_number(&self->refusals, flow_key(datagram),
                            refused ? (tally ? tally : 1) + 1 : 1);
    return read_results(self, lua, found, error) && read_notes(self, lua, packet, found, error);
}

static bool dissect_message(struct dissector *dissector, const struct ip_view *datagram,
                            struct dissection *found, struct error *error)
{
    struct lua_dissector *self = CONTAINER_OF(dissector, struct lua_dissector, dissector);
    if (found->given_up || !is_wanted(self, datagram))
        return true;
    uint64_t tally = hash_map_number(&self->refusals, flow_key(datagram));
    found->given_up = tally > MOST_REFUSALS && datagram->protocol == PROTOCOL_UDP;
    return tally > MOST_REFUSALS || call_script(self, datagram, tally, found, error);
}

static bool dissect(struct dissector *dissector, const struct ip_view *packet,
                    struct dissection *found, struct error *error)
{
    struct lua_dissector *self = CONTAINER_OF(dissector, struct lua_dissector, dissector);
    if (packet->protocol != PROTOCOL_TCP)
        return dissect_message(dissector, packet, found, error);
    struct message_reader reader = { dissector, dissect_message, self->sandbox, self->source };
    return !has_port(self, packet) ||
           stream_dissector_take(&self->streams, &reader, packet, found, error);
}

/* Each of these reads the value on top of the stack. */

static bool read_stream(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    self->dissector.reads_streams = true;
    return stream_dissector_read(&self->streams, lua, error);
}

static bool read_dissect(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    (void)self;
    lua_copy(lua, -1, SLOT_DISSECT);
    return lua_isfunction(lua, -1) || fail(error, "must be a function(packet, flow)");
}

static bool read_name(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    if (lua_type(lua, -1) != LUA_TSTRING)
        return fail(error, "must be a string");
    self->dissector.name = self->name = text_copy(lua_tostring(lua, -1));
    return true;
}

static bool read_rate(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    double *rate_hz = &self->dissector.rate_hz;
    if (lua_isstring(lua, -1) && !parse_frequency(lua_tostring(lua, -1), rate_hz, error))
        return false;
    return (*rate_hz >= 1 && *rate_hz <= 1000) || fail(error, "must be 1 to 1000 tics a second");
}

static bool read_warm_up(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    int64_t *warm_up_ns = &self->dissector.warm_up_ns;
    if (!lua_isstring(lua, -1))
        return fail(error, "must be a time, such as \"2s\"");
    if (!parse_time(lua_tostring(lua, -1), warm_up_ns, error))
        return false;
    return (*warm_up_ns >= 0 && *warm_up_ns <= 3600 * NS_PER_S) || fail(error, "must be 0s to 1h");
}

static bool read_lockstep(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    self->dissector.lockstep = lua_toboolean(lua, -1);
    return lua_isboolean(lua, -1) || fail(error, "must be true or false");
}

static bool read_sender_plays(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    self->dissector.sender_plays = lua_toboolean(lua, -1);
    return lua_isboolean(lua, -1) || fail(error, "must be true or false");
}

static bool read_ports(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    size_t count = lua_istable(lua, -1) ? lua_rawlen(lua, -1) : 0;
    bool valid = count > 0 && count <= MOST_PORTS;
    while (valid && self->port_count < count) {
        lua_Integer port;
        lua_rawgeti(lua, -1, (lua_Integer)self->port_count + 1);
        valid = to_whole(lua, -1, UINT16_MAX, &port);
        self->ports[self->port_count++] = (uint16_t)port;
        lua_pop(lua, 1);
    }
    return valid || fail(error, "must list 1 to %d port numbers, as in { 5029 }", MOST_PORTS);
}

static bool read_prefixes(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    size_t count = lua_istable(lua, -1) ? lua_rawlen(lua, -1) : 0;
    bool valid = count > 0 && count <= MOST_PREFIXES;
    while (valid && self->prefix_count < count) {
        struct prefix *prefix = &self->prefixes[self->prefix_count++];
        const char *bytes = NULL;
        if (lua_rawgeti(lua, -1, (lua_Integer)self->prefix_count) == LUA_TSTRING)
            bytes = lua_tolstring(lua, -1, &prefix->size);
        valid = bytes && prefix->size > 0 && prefix->size <= MOST_PREFIX_BYTES;
        if (valid)
            memcpy(prefix->bytes, bytes, prefix->size);
        prefix->head_mask = prefix->size < 4 ? (1U << 8 * prefix->size) - 1 : UINT32_MAX;
        lua_pop(lua, 1);
    }
    return valid || fail(error, "must list 1 to %d strings of 1 to %d bytes", MOST_PREFIXES,
                         MOST_PREFIX_BYTES);
}

static const struct {
    const char *name;
    bool (*read)(struct lua_dissector *self, lua_State *lua, struct error *error);
} fields[] = {
    { "dissect", read_dissect },   { "name", read_name },
    { "rate", read_rate },         { "warm_up", read_warm_up },
    { "lockstep", read_lockstep }, { "ports", read_ports },
    { "prefixes", read_prefixes }, { "sender_plays", read_sender_plays },
    { "stream", read_stream },
};

/* From the key and value on top of the stack. */
static bool read_field(struct lua_dissector *self, lua_State *lua, struct error *error)
{
    struct hint hint = { .wrong = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "?" };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(hint.wrong, fields[i].name) == 0)
            return fields[i].read(self, lua, error) ||
                   fail_at(error, "%s: %s", self->source, hint.wrong);
        hint_offer(&hint, fields[i].name);
    }
    return fail(error, "%s: a dissector has no field '%s'; %s", self->source, hint.wrong,
                hint_text(&hint));
}

static bool load(struct lua_dissector *self, const char *text, size_t size, struct error *error)
{
    lua_State *lua = sandbox_lua(self->sandbox);
    lua_settop(lua, 0);
    lua_settop(lua, SLOT_FLOWS);
    forget_flows(self, lua);
    if (!sandbox_load(self->sandbox, self->source, text, size, error) ||
        !sandbox_call(self->sandbox, 0, 1, error))
        return false;
    if (lua_istable(lua, -1)) {
        for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
            if (!read_field(self, lua, error))
                return false;
        }
    }
    return lua_isfunction(lua, SLOT_DISSECT) ||
           fail(error,
                "%s: a dissector must end with: return { dissect = function(packet, flow) "
                "... end }",
                self->source);
}

static bool load_source(struct lua_dissector *self, struct error *error)
{
    char *path = text_format("probes/analyze/dissectors/%s.lua", self->source);
    const struct embedded_file *built_in = embedded_find(path);
    free(path);
    if (built_in) {
        sandbox_trust(self->sandbox);
        return load(self, built_in->text, built_in->size, error);
    }

    struct text text = { 0 };
    bool loaded =
        (input_file_read(self->source, &text, error) ||
         fail_at(error, "--dissector takes enet, quake3, chocolate-doom or a Lua file")) &&
        load(self, text.data, text.length, error);
    free(text.data);
    return loaded;
}

static void destroy(struct dissector *dissector)
{
    struct lua_dissector *self = CONTAINER_OF(dissector, struct lua_dissector, dissector);
    stream_dissector_release(&self->streams);
    sandbox_free(self->sandbox);
    hash_map_free(&self->refusals, NULL);
    free(self->source);
    free(self->name);
    free(self);
}

struct dissector *lua_dissector_open(const char *source, void (*print)(const char *line),
                                     struct error *error)
{
    if (!source)
        return protocol_finder_open(error);
    struct lua_dissector *self = allocate(1, sizeof *self);
    self->source = text_copy(source);
    self->dissector = (struct dissector){ .name = self->source,
                                          .lockstep = true,
                                          .sender_plays = true,
                                          .dissect = dissect,
                                          .destroy = destroy };
    self->sandbox = sandbox_new(random_stream(1, "dissector"), print, self);
    if (load_source(self, error))
        return &self->dissector;
    destroy(&self->dissector);
    return NULL;
}
