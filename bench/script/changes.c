/* Changing media by name, from --set, ctl or the script, and keeping a list of what changed. */
#include "bench/script/script.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/core/units.h"

enum { MOST_NOTED_CHANGES = 1000 };

void change_note(struct script *script, const char *format, ...)
{
    struct scenario *scenario = &script->scenario;
    if (scenario->change_count >= MOST_NOTED_CHANGES)
        return;
    char text[400];
    FORMAT_INTO(text, format);
    scenario->changes = grow(scenario->changes, &script->change_capacity,
                             scenario->change_count + 1, sizeof *scenario->changes);
    scenario->changes[scenario->change_count++] =
        (struct scenario_event){ events_now(scenario->events), text_copy(text), false };
}

/* A router, and a link for a pair, know whose packets come by way of their branches too. */
static bool carries(const struct declared_medium *declared, struct setting_scope scope)
{
    const struct medium *medium = declared->medium;
    if (scope.to)
        return network_is_behind(medium, scope.peer) || network_is_behind(medium, scope.to);
    return !scope.peer || network_interface_on(medium, scope.peer) ||
           (medium->kind->router && network_is_behind(medium, scope.peer));
}

bool peer_check(struct script *script, uint32_t peer, struct error *error)
{
    if (peer <= script->scenario.peer_count)
        return true;
    script->fault = FAULT_COMBINATION;
    return fail(error, "there is no peer %u; this run has %u (see --players)", peer,
                script->scenario.peer_count);
}

bool scope_check(const struct declared_medium *declared, struct setting_scope scope,
                 struct error *error)
{
    if (!peer_check(declared->script, scope.peer, error) ||
        !peer_check(declared->script, scope.to, error))
        return false;
    if (scope.to && scope.to == scope.peer)
        return fail(error, "a pair needs two different peers");
    if (carries(declared, scope))
        return true;
    if (network_is_behind(declared->medium, scope.peer))
        return fail(error, "peer %u is not on %s itself, but behind it; change all of %s",
                    scope.peer, declared->name, declared->name);
    return script_moves_peers(declared->script) ||
           fail(error, "peer %u is not on %s", scope.peer, declared->name);
}

bool change_commit(struct declared_medium *declared, struct error *error)
{
    struct medium *medium = declared->medium;
    if (medium->member_count && !medium_configure(medium, events_now(medium->events), error)) {
        settings_undo(declared->settings);
        return false;
    }
    settings_commit(declared->settings);
    return true;
}

/* What follows `name` and a dot in the key ("" if it is the name alone), or NULL. */
static const char *after_name(const char *key, const char *name)
{
    size_t length = strlen(name);
    if (strlen(key) < length || (key[length] && key[length] != '.'))
        return NULL;
    char *start = text_copy_part(key, length);
    bool same = text_same(start, name);
    free(start);
    return same ? key + length + (key[length] != '\0') : NULL;
}

/* Unnamed media answer to their kind together, and one by one to link1, link2 and so on. */
static const char *addressed(const struct declared_medium *declared, const char *key)
{
    if (!declared->ordinal)
        return after_name(key, declared->name);
    char numbered[64];
    snprintf(numbered, sizeof numbered, "%s%u", declared->kind->name, declared->ordinal);
    const char *rest = after_name(key, numbered);
    return rest ? rest : after_name(key, declared->kind->name);
}

bool scenario_takes(const struct scenario *scenario, const char *key)
{
    const struct script *script = (const struct script *)scenario;
    if (game_owns_key(key))
        return game_takes(script, key);
    for (size_t i = 0; i < script->medium_count; i++)
        if (addressed(script->media[i], key))
            return true;
    return given_settings_find(&script->params, key);
}

static bool fail_unknown_key(const struct script *script, const char *key, struct error *error)
{
    char *start = text_copy_part(key, strcspn(key, "."));
    struct hint hint = { .wrong = start };
    const struct declared_medium *owner = NULL;
    for (size_t i = 0; i < script->medium_count; i++) {
        hint_offer(&hint, script->media[i]->name);
        if (!owner && settings_find(script->media[i]->settings, key))
            owner = script->media[i];
    }
    if (!script->running) {
        hint_offer(&hint, "game");
        for (size_t i = 0; i < script->params.count; i++)
            hint_offer(&hint, script->params.items[i].key);
    }
    if (owner)
        error_set(error, EXIT_BAD_INPUT, "name the medium too: %s.%s", owner->name, key);
    else if (script->running &&
             (text_same(start, "game") || given_settings_find(&script->params, key)))
        error_set(error, EXIT_BAD_INPUT, "only a medium's settings can change during a run");
    else
        error_set(error, EXIT_BAD_INPUT, "%s has no medium%s '%.80s'; %s", script->label,
                  script->running ? "" : " or param", start, hint_text(&hint));
    free(start);
    return false;
}

typedef bool medium_action(struct declared_medium *declared, struct setting_scope scope,
                           const char *name, const void *value, struct error *error);

/* Acts on each medium that the key names and that carries the peer in it. */
static bool for_each_addressed(struct script *script, const char *key, medium_action *act,
                               const void *value, struct error *error)
{
    size_t named = 0, changed = 0;
    for (size_t i = 0; i < script->medium_count; i++) {
        struct setting_scope scope;
        const char *name = addressed(script->media[i], key);
        if (!name)
            continue;
        named++;
        name = setting_split_scope(name, &scope);
        if (!scope_check(script->media[i], scope, error))
            continue;
        if (!act(script->media[i], scope, name, value, error))
            return false;
        changed++;
    }
    if (!changed)
        return named ? false : fail_unknown_key(script, key, error);
    *error = (struct error){ 0 };
    return true;
}

static bool clear_replaced(struct declared_medium *declared, struct setting_scope scope,
                           const char *name, const void *value, struct error *error)
{
    const struct setting *newer = settings_find(declared->settings, name);
    if (!newer || !declared->kind->replaces)
        return true;
    const struct assignment *given;
    for (size_t i = 0; (given = settings_assignment(declared->settings, i)); i++) {
        const struct setting *older = given->setting;
        if (declared->kind->replaces(newer, value, older) &&
            !settings_assign(declared->settings, scope, older->name,
                             older->initial ? older->initial : "none", error))
            return false;
    }
    return true;
}

bool change_make_way(struct script *script, const char *key, const char *value, struct error *error)
{
    return for_each_addressed(script, key, clear_replaced, value, error);
}

static bool assign(struct declared_medium *declared, struct setting_scope scope, const char *name,
                   const void *value, struct error *error)
{
    if (text_same(name, "uplink"))
        return fail(error, "an uplink is a medium, so only the scenario can give it");
    if (!declared->script->running)
        return settings_assign(declared->settings, scope, name, value, error);
    if (clear_replaced(declared, scope, name, value, error) &&
        settings_assign(declared->settings, scope, name, value, error))
        return change_commit(declared, error);
    settings_undo(declared->settings);
    return false;
}

bool change_by_key(struct script *script, const char *key, const char *value, struct error *error)
{
    script->reading_command_line = true;
    bool changed = for_each_addressed(script, key, assign, value, error);
    script->reading_command_line = false;
    return changed;
}

bool scenario_set(struct scenario *scenario, const char *key, const char *value,
                  struct error *error)
{
    struct script *script = (struct script *)scenario;
    if (!change_by_key(script, key, value, error))
        return false;
    change_note(script, "%s = %.100s", key, value);
    return true;
}

bool change_outage(struct declared_medium *declared, uint32_t peer, int64_t length_ns,
                   struct error *error)
{
    if (peer && !network_interface_on(declared->medium, peer))
        return fail(error, "peer %u is not on %s", peer, declared->name);
    network_outage(declared->medium, peer, events_now(declared->medium->events) + length_ns);
    const struct quantity length = format_time(length_ns);
    if (peer)
        change_note(declared->script, "%s, peer %u: outage for %s", declared->name, peer,
                    length.text);
    else
        change_note(declared->script, "%s: outage for %s", declared->name, length.text);
    return true;
}

static bool start_outage(struct declared_medium *declared, struct setting_scope scope,
                         const char *rest, const void *length_ns, struct error *error)
{
    if (*rest || scope.to)
        return fail(error, "an outage is for MEDIUM or MEDIUM.peerN");
    return change_outage(declared, scope.peer, *(const int64_t *)length_ns, error);
}

bool scenario_outage(struct scenario *scenario, const char *target, int64_t length_ns,
                     struct error *error)
{
    struct script *script = (struct script *)scenario;
    if (!target) {
        for (size_t i = 0; i < script->medium_count; i++)
            change_outage(script->media[i], 0, length_ns, error);
        return script->medium_count || fail(error, "%s has no medium to cut", script->label);
    }
    char *key = text_format("%s.", target);
    bool started = for_each_addressed(script, key, start_outage, &length_ns, error);
    free(key);
    return started;
}
