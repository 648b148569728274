#include "bench/network/nat_settings.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"

#define FIELD(name) offsetof(struct nat_settings, name)

static const char *const kinds[] = { "full-cone", "restricted", "port-restricted", "symmetric",
                                     NULL };
static const char *const port_choices[] = { "preserved", "sequential", "random", NULL };

static const struct setting declared[] = {
    { "kind", SETTING_CHOICE, FIELD(kind), "port-restricted", NULL, NULL, kinds, 0,
      "Who may send to a mapped port; symmetric also gives each destination another port" },
    { "timeout", SETTING_TIME, FIELD(timeout_ns), "2min", "1ms", NULL, NULL, 0,
      "How long an idle UDP or ping mapping lasts" },
    { "tcp_timeout", SETTING_TIME, FIELD(tcp_timeout_ns), "124min", "1ms", NULL, NULL, 0,
      "How long an idle TCP connection lasts; at most 4 minutes while it opens or closes" },
    { "inbound_refresh", SETTING_SWITCH, FIELD(inbound_refresh), "true", NULL, NULL, NULL, 0,
      "Whether UDP from outside keeps a mapping alive too" },
    { "hairpin", SETTING_SWITCH, FIELD(hairpin), "true", NULL, NULL, NULL, 0,
      "Whether those inside can reach each other at the router's outer address" },
    { "ports", SETTING_CHOICE, FIELD(ports), NULL, NULL, NULL, port_choices, 0,
      "How outer ports are chosen; by default random if symmetric, and otherwise preserved" },
    { "max_mappings", SETTING_COUNT, FIELD(most_mappings), "16384", "1", "60000", NULL, 0,
      "Most mappings at once; packets that need another are dropped" },
    { "forward", SETTING_TEXT, FIELD(forward), NULL, NULL, NULL, NULL, SETTING_PER_PEER,
      "UDP and TCP ports that always lead to a peer, by default the first: 2342, 7000-7010" },
};

const struct setting_table nat_setting_table = SETTING_TABLE(declared, struct nat_settings);

const char *nat_kind_name(enum nat_kind kind)
{
    return kinds[kind];
}

enum port_choice nat_port_choice(const struct nat_settings *rules)
{
    if (rules->ports != SETTING_UNSET)
        return (enum port_choice)rules->ports;
    return rules->kind == NAT_SYMMETRIC ? PORTS_RANDOM : PORTS_PRESERVED;
}

/* Moves past the port and any spaces; 0 if there is none. */
static uint16_t take_port(const char **at)
{
    *at += strspn(*at, " ");
    size_t digits = strspn(*at, "0123456789");
    unsigned long port = digits ? strtoul(*at, NULL, 10) : 0;
    *at += digits + strspn(*at + digits, " ");
    return port <= UINT16_MAX ? (uint16_t)port : 0;
}

static bool add_forward(struct port_forwards *forwards, struct port_forward new,
                        struct error *error)
{
    for (size_t i = 0; i < forwards->count; i++) {
        const struct port_forward *old = &forwards->items[i];
        if (old->peer != new.peer && old->first <= new.last &&new.first <= old->last)
            return fail(error, "forward: port %u can lead to only one peer",
                        old->first > new.first ? old->first : new.first);
    }
    forwards->items = grow(forwards->items, &forwards->capacity, forwards->count + 1, sizeof new);
    forwards->items[forwards->count++] = new;
    return true;
}

static bool read_list(const struct assignment *given, struct port_forwards *forwards,
                      struct error *error)
{
    for (const char *at = given->text;; at++) {
        struct port_forward forward = { .peer = given->scope.peer };
        forward.first = forward.last = take_port(&at);
        if (*at == '-') {
            at++;
            forward.last = take_port(&at);
        }
        if (!forward.first || forward.last < forward.first || (*at && *at != ','))
            return fail(error,
                        "forward: '%.80s' is not a list of ports from 1 to 65535, such as "
                        "\"2342, 7000-7010\"",
                        given->text);
        if (!add_forward(forwards, forward, error))
            return false;
        if (!*at)
            return true;
    }
}

bool port_forwards_read(const struct settings *settings, struct port_forwards *forwards,
                        struct error *error)
{
    const struct assignment *given;
    for (size_t i = 0; (given = settings_assignment(settings, i)); i++)
        if (given->setting->offset == FIELD(forward) && !text_same(given->text, "none") &&
            !read_list(given, forwards, error))
            return false;
    return true;
}

const struct port_forward *port_forwards_find(const struct port_forwards *forwards,
                                              uint8_t protocol, uint16_t port)
{
    bool has_ports = protocol == PROTOCOL_UDP || protocol == PROTOCOL_TCP;
    for (size_t i = 0; has_ports && i < forwards->count; i++)
        if (forwards->items[i].first <= port && port <= forwards->items[i].last)
            return &forwards->items[i];
    return NULL;
}
