#include "bench/script/lifecycle.h"

#include <limits.h>
#include <stdlib.h>

#include "bench/core/memory.h"
#include "bench/core/units.h"
#include "bench/script/script.h"

enum phase { PHASE_RUNNING, PHASE_AWAITED, PHASE_SUSPENDED, PHASE_KILLED };

struct life {
    struct timer timer; /* for its join, or the end of its suspension */
    struct script *script;
    uint32_t peer;
    enum phase phase;
    bool joins_late;
};

struct lifecycle {
    life_watcher *watcher;
    void *context;
    struct timer teller;
    struct life_event *untold;
    size_t untold_count, untold_capacity;
    uint32_t awaited;
    bool calls_restart;
    struct life lives[]; /* by peer, from 0 */
};

static int64_t present_ns(const struct script *script)
{
    return events_now(script->scenario.events);
}

static void tell_watcher(void *context, int64_t now_ns)
{
    (void)now_ns;
    struct lifecycle *lifecycle = context;
    for (size_t i = 0; lifecycle->watcher && i < lifecycle->untold_count; i++) {
        struct life_event event = lifecycle->untold[i]; /* the watcher may add more */
        lifecycle->watcher(lifecycle->context, &event);
    }
    lifecycle->untold_count = 0;
}

static void change(struct life *life, enum life_change change, int64_t until_ns)
{
    static const enum phase phases[] = { [LIFE_START] = PHASE_RUNNING,
                                         [LIFE_KILL] = PHASE_KILLED,
                                         [LIFE_SUSPEND] = PHASE_SUSPENDED,
                                         [LIFE_RESUME] = PHASE_RUNNING };
    struct script *script = life->script;
    struct lifecycle *lifecycle = script->lifecycle;
    lifecycle->awaited -= life->phase == PHASE_AWAITED;
    life->phase = phases[change];
    timer_set(script->scenario.events, &life->timer, until_ns);
    lifecycle->untold = grow(lifecycle->untold, &lifecycle->untold_capacity,
                             lifecycle->untold_count + 1, sizeof *lifecycle->untold);
    lifecycle->untold[lifecycle->untold_count++] =
        (struct life_event){ change, life->peer, present_ns(script), until_ns };
    timer_set(script->scenario.events, &lifecycle->teller, present_ns(script));
}

static void join_or_resume(void *context, int64_t now_ns)
{
    (void)now_ns;
    struct life *life = context;
    bool joins = life->phase == PHASE_AWAITED;
    change(life, joins ? LIFE_START : LIFE_RESUME, TIME_NEVER);
    change_note(life->script, "peer %u %s", life->peer, joins ? "joins" : "resumes");
}

void lifecycle_open(struct script *script)
{
    uint32_t count = script->scenario.peer_count;
    struct lifecycle *lifecycle = script->lifecycle =
        allocate(1, sizeof *lifecycle + count * sizeof lifecycle->lives[0]);
    lifecycle->teller = (struct timer){ .fire = tell_watcher, .context = lifecycle };
    lifecycle->calls_restart = script_calls(script, "restart", 1, INT_MAX);
    for (struct life *life = lifecycle->lives; life < lifecycle->lives + count; life++)
        *life = (struct life){ .timer = { .fire = join_or_resume, .context = life },
                               .script = script,
                               .peer = (uint32_t)(life - lifecycle->lives) + 1 };
}

void lifecycle_release(struct script *script)
{
    if (script->lifecycle)
        free(script->lifecycle->untold);
    free(script->lifecycle);
}

static struct life *life_of(struct script *script, uint32_t peer, struct error *error)
{
    if (peer == 0)
        error_set(error, EXIT_BAD_INPUT, "there is no peer 0; peers count from 1");
    else if (script->options->remote_peers)
        error_set(error, EXIT_BAD_INPUT,
                  "a proxy neither starts nor stops its clients; use `lagbench run`, or cut one "
                  "off with medium:outage");
    else if (peer_check(script, peer, error))
        return &script->lifecycle->lives[peer - 1];
    return NULL;
}

static bool refuse_for_topology(struct script *script, const char *reason, struct error *error)
{
    script->fault = FAULT_COMBINATION;
    return fail(error, "the reference peers of %s %s; try state-all, or real programs",
                script->scenario.topology->name, reason);
}

static bool can_wait(struct script *script, struct error *error)
{
    const struct topology *topology = script->scenario.topology;
    return !topology || topology->suspend ||
           refuse_for_topology(script, "run from the start, and without a break", error);
}

bool lifecycle_join_at(struct script *script, uint32_t peer, int64_t at_ns, struct error *error)
{
    if (at_ns == 0)
        return true;
    struct life *life = life_of(script, peer, error);
    if (!life || !can_wait(script, error))
        return false;
    life->joins_late = true;
    life->phase = PHASE_AWAITED;
    script->lifecycle->awaited++;
    timer_set(script->scenario.events, &life->timer, at_ns);
    return true;
}

void lifecycle_warn_of_late_joins(struct script *script)
{
    struct scenario *scenario = &script->scenario;
    int64_t end_ns = scenario_end_ns(scenario);
    const struct life *life = script->lifecycle->lives, *end = life + scenario->peer_count;
    while (life < end && !(life->joins_late && life->timer.due_ns >= end_ns))
        life++;
    if (life < end)
        warnings_add(&scenario->warnings, "%s: the run ends at %s, before peer %u joins at %s",
                     script->label, format_time(end_ns).text, life->peer,
                     format_time(life->timer.due_ns).text);
}

static bool is_up(const struct life *life)
{
    return life->phase == PHASE_RUNNING || life->phase == PHASE_SUSPENDED;
}

static bool is_up_for(const struct life *life, const char *call)
{
    if (!is_up(life))
        warnings_add(&life->script->scenario.warnings, "%s does nothing to peer %u while it %s",
                     call, life->peer,
                     life->phase == PHASE_AWAITED ? "has yet to join" : "is killed");
    return is_up(life);
}

bool scenario_kill(struct scenario *scenario, uint32_t peer, struct error *error)
{
    struct life *life = life_of((struct script *)scenario, peer, error);
    if (life && is_up_for(life, "kill")) {
        change(life, LIFE_KILL, TIME_NEVER);
        change_note(life->script, "peer %u is killed", peer);
    }
    return life != NULL;
}

bool scenario_restart(struct scenario *scenario, uint32_t peer, struct error *error)
{
    struct script *script = (struct script *)scenario;
    struct life *life = life_of(script, peer, error);
    if (!life || !can_wait(script, error))
        return false;
    if (scenario->topology && !scenario->topology->restarts)
        return refuse_for_topology(script, "have no way back into a game that is under way", error);
    change_note(script, "peer %u %s", peer, life->phase == PHASE_AWAITED ? "joins" : "restarts");
    if (is_up(life))
        change(life, LIFE_KILL, TIME_NEVER);
    change(life, LIFE_START, TIME_NEVER);
    return true;
}

bool scenario_suspend(struct scenario *scenario, uint32_t peer, int64_t length_ns,
                      struct error *error)
{
    struct script *script = (struct script *)scenario;
    struct life *life = life_of(script, peer, error);
    if (!life || !can_wait(script, error))
        return false;
    if (!is_up_for(life, "suspend"))
        return true;
    int64_t until_ns = present_ns(script) + length_ns;
    if (life->phase == PHASE_RUNNING || until_ns > life->timer.due_ns)
        change(life, LIFE_SUSPEND, until_ns);
    change_note(script, "peer %u is suspended for %s", peer, format_time(length_ns).text);
    return true;
}

void scenario_watch_lives(struct scenario *scenario, life_watcher *watcher, void *context)
{
    struct lifecycle *lifecycle = ((struct script *)scenario)->lifecycle;
    lifecycle->watcher = watcher;
    lifecycle->context = context;
}

bool scenario_joins_late(const struct scenario *scenario, uint32_t peer)
{
    return ((const struct script *)scenario)->lifecycle->lives[peer - 1].joins_late;
}

bool scenario_suspends_peers(const struct scenario *scenario)
{
    return script_calls((const struct script *)scenario, "suspend", 1, INT_MAX);
}

bool scenario_may_be_refused(const struct scenario *scenario)
{
    const struct topology *topology = scenario->topology;
    bool restarts = ((const struct script *)scenario)->lifecycle->calls_restart;
    return topology && ((restarts && !topology->restarts) ||
                        (!topology->suspend && scenario_suspends_peers(scenario)));
}

bool scenario_may_start_peers(const struct scenario *scenario)
{
    const struct script *script = (const struct script *)scenario;
    const struct lifecycle *lifecycle = script->lifecycle;
    return lifecycle->awaited > 0 || lifecycle->untold_count > 0 ||
           (lifecycle->calls_restart && timeline_may_call(script, "restart"));
}

int64_t scenario_next_change_ns(const struct scenario *scenario)
{
    const struct script *script = (const struct script *)scenario;
    const struct lifecycle *lifecycle = script->lifecycle;
    int64_t next_ns = time_min(timeline_next_ns(script), timer_due_ns(&lifecycle->teller));
    for (uint32_t i = 0; i < scenario->peer_count; i++)
        next_ns = time_min(next_ns, timer_due_ns(&lifecycle->lives[i].timer));
    return next_ns;
}
