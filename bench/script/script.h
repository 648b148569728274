/* What the files that load and play a scenario share. Nothing outside this folder sees it. */
#ifndef LAGBENCH_SCRIPT_SCRIPT_H
#define LAGBENCH_SCRIPT_SCRIPT_H

#include "bench/network/faults.h"
#include "bench/script/sandbox.h"
#include "bench/script/scenario.h"

/* A setting that the script gave, kept until it is known whose it is. */
struct given_setting {
    char *key, *text;
    int line;
};

struct given_settings {
    struct given_setting *items;
    size_t count, capacity;
};

struct declared_medium {
    struct script *script;
    const struct medium_kind *kind;
    char *name;
    uint32_t ordinal; /* among the unnamed media of its kind, from 1; 0 if it was named */
    int line;
    struct settings *settings;
    struct declared_medium *uplink;
    struct medium *medium; /* once the network is built */
    int hook;              /* a Lua reference, or LUA_NOREF */
    int hook_line;
    bool of_server; /* so it may be empty, in a run that has no server */
};

#define COUNT_NOT_GIVEN UINT32_MAX

/* One call of `peer` or `peers`. */
struct declared_peers {
    bool single;
    uint32_t count;
    int line;
    int on; /* a Lua reference */
    int64_t joins_ns;
    struct given_settings settings;
};

struct declared_fault {
    struct fault fault;
    int line;
};

struct script {
    struct scenario scenario; /* first, so that each pointer converts to the other */
    const struct scenario_options *options;
    enum scenario_fault fault;
    struct sandbox *sandbox;
    struct text source;
    char *label;  /* in messages: the file, or "built-in NAME" */
    char *folder; /* with its last slash; empty for the current one */
    char *name;

    /* The command line, over what `run_with` restored. */
    char *topology_option;
    uint32_t players_option;
    int64_t duration_option_ns;
    struct given_settings sets, expects, saved_files;

    struct declared_medium **media;
    size_t medium_count, medium_capacity;
    struct declared_peers *groups;
    size_t group_count, group_capacity;
    struct declared_peers server; /* its `count` is 0 if there is none */
    /* 1 if peer 1 is a host that is none of `groups`. The script's peer N is then peer N + 1. */
    uint32_t hosts;
    struct given_settings game, params;
    bool declared; /* the script has called something, so `run_with` is too late */
    bool running;
    int deferred_line; /* of a call that was put off until time 0 */

    struct declared_fault *faults;
    size_t fault_capacity;
    int64_t steady_ns;

    struct setting_loader loader;
    bool reading_command_line; /* its paths start at the current folder, not the script's */
    struct loaded_input *inputs;
    struct topology *lua_topology;
    struct scheduled_calls *timeline;
    struct lifecycle *lifecycle;
    size_t change_capacity;
};

static inline struct script *script_of(lua_State *lua)
{
    return sandbox_owner(lua);
}

/* script_values.c: reading a Lua function's arguments. All of these raise on a mistake. */

void given_settings_add(struct given_settings *entries, const char *key, const char *text,
                        int line);
/* The last with that key, or NULL. */
const struct given_setting *given_settings_find(const struct given_settings *entries,
                                                const char *key);
void given_settings_release(struct given_settings *entries);

_Noreturn void script_raise(lua_State *lua, const char *key, const struct error *error);
_Noreturn void script_refuse(lua_State *lua, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* For calls that describe the run, and so must come before it starts. */
struct script *script_declaring(lua_State *lua, const char *function);

/* A string, number or boolean as a user would type it. It stays on the stack. */
const char *script_text(lua_State *lua, int index, const char *what);
int64_t script_time(lua_State *lua, int index, const char *what, int64_t least_ns);
uint32_t script_count(lua_State *lua, int index, const char *what, uint32_t least, uint32_t most);
/* The number in the run of the peer that the script means. */
uint32_t script_peer(lua_State *lua, int index, const char *what, uint32_t most);
/* Calls `visit` with each key of a table of settings, sorted, and its value on top of the stack. */
void script_each_field(lua_State *lua, int table, const char *function,
                       void (*visit)(lua_State *lua, const char *key, void *context),
                       void *context);

/* call_text.c */

/* The line on which `key` is given in the running call; the call's own if `key` is NULL. */
int script_line(lua_State *lua, const char *key);
/* To Lua, { mode = adhoc } is an empty table. Once watching, the second raises on such a call. */
void script_watch_unset_names(lua_State *lua);
void script_refuse_unset_names(lua_State *lua);
/* Whether the text of those lines has a call of that function. */
bool script_calls(const struct script *script, const char *name, int first_line, int last_line);
/* Whether the script has a call of `move` anywhere, so that a peer may yet come to a medium. */
bool script_moves_peers(const struct script *script);

/* script_source.c: the script's text and the files and filters that it names. */

bool source_open(struct script *script, struct error *error);
void source_release(struct script *script);
void source_register(lua_State *lua);

/* The scenario's functions, by subject. */

void declarations_register(lua_State *lua);
void media_register(lua_State *lua);
void changes_register(lua_State *lua);
void hooks_register(lua_State *lua);
void timeline_register(lua_State *lua);
void lifecycle_register(lua_State *lua);

/* NULL if the value is not a medium. */
struct declared_medium *medium_at(lua_State *lua, int index);
/* Makes the value on top of the stack its uplink. Raises on a loop. */
void medium_set_uplink(lua_State *lua, struct declared_medium *declared);
int medium_find_method(lua_State *lua);
void hook_install(struct declared_medium *declared);

/* lua_faults.c */

void faults_register(lua_State *lua);
/* Once the network is built. */
bool faults_install(struct script *script, struct error *error);
void faults_release(struct script *script);

/* timeline.c */

/* Before the run, puts the running C function off until time 0, and returns true. */
bool timeline_defer(lua_State *lua, lua_CFunction function);
/* Pops a function, to call at `due_ns` and then each `interval_ns` (0: once) until it gives false.
 */
void timeline_add(lua_State *lua, int64_t due_ns, int64_t interval_ns);
/* The latest time for which a call is set, and its line; 0 if there is none. */
int64_t timeline_last_ns(const struct script *script, int *line);
/* For a script that calls `name` somewhere: whether a pending call may lead there. */
bool timeline_may_call(const struct script *script, const char *name);
/* TIME_NEVER if no call is pending. */
int64_t timeline_next_ns(const struct script *script);
void timeline_release(struct script *script);

/* lifecycle.c */

/* Once the number of peers is known. */
void lifecycle_open(struct script *script);
bool lifecycle_join_at(struct script *script, uint32_t peer, int64_t at_ns, struct error *error);
void lifecycle_warn_of_late_joins(struct script *script);
void lifecycle_release(struct script *script);

/* changes.c */

/* Refuses the number of a peer that this run does not have. */
bool peer_check(struct script *script, uint32_t peer, struct error *error);
/* Refuses a scope that names nobody whose packets the medium carries. */
bool scope_check(const struct declared_medium *declared, struct setting_scope scope,
                 struct error *error);
/* Makes assigned settings take effect; on error, undoes them. */
bool change_commit(struct declared_medium *declared, struct error *error);
/* Turns off what the key replaces, as a trace does a rate, for those whom the key is for. */
bool change_make_way(struct script *script, const char *key, const char *value,
                     struct error *error);
/* Assigns "MEDIUM[.peerN[.peerM]].SETTING"; while running, also makes way and commits. */
bool change_by_key(struct script *script, const char *key, const char *value, struct error *error);
bool change_outage(struct declared_medium *declared, uint32_t peer, int64_t length_ns,
                   struct error *error);
bool change_move(struct declared_medium *declared, uint32_t peer, int64_t gap_ns,
                 struct error *error);
void change_reset_connections(struct declared_medium *declared);
bool change_rebind(struct declared_medium *declared, struct error *error);
/* Adds a line to the result's `events`. */
void change_note(struct script *script, const char *format, ...) PRINTF_LIKE(2, 3);

/* game_setup.c and network_setup.c: from what was declared to what runs, in this order. */

bool game_choose(struct script *script, struct error *error);
/* Whether a --set key starts with "game.", and whether any topology has a setting. */
bool game_owns_key(const char *key);
bool game_has_setting(const struct script *script, const char *name);
/* Whether this game's own topology has the setting of a key that game_owns_key. */
bool game_takes(const struct script *script, const char *key);
/* Gives the game one setting of the script's, or with `line` 0 of the command line's. */
bool game_assign(struct script *script, struct setting_scope scope,
                 const struct given_setting *entry, struct error *error);
bool network_build(struct script *script, struct error *error);
bool game_confirm(struct script *script, struct error *error);
bool network_configure(struct script *script, struct error *error);
void game_release(struct script *script);

#endif
