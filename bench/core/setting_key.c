/* A setting's scope as --set spells it: "peer2.peer3.delay". */
#include "bench/core/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Reads "peerN." and moves past it; 0 if that is not what stands there. */
static uint32_t take_peer(const char **key)
{
    if (strncasecmp(*key, "peer", 4) != 0)
        return 0;
    size_t digits = strspn(*key + 4, "0123456789");
    if (digits > 9 || (*key)[4 + digits] != '.')
        return 0;
    uint32_t peer = (uint32_t)strtoul(*key + 4, NULL, 10);
    if (peer)
        *key += 5 + digits;
    return peer;
}

const char *setting_split_scope(const char *key, struct setting_scope *scope)
{
    scope->peer = take_peer(&key);
    scope->to = take_peer(&key);
    return key;
}

void assignment_add_key(const struct assignment *assignment, struct text *key)
{
    if (assignment->scope.peer)
        text_add(key, "peer%u.", assignment->scope.peer);
    if (assignment->scope.to)
        text_add(key, "peer%u.", assignment->scope.to);
    text_add(key, "%s", assignment->setting->name);
}
