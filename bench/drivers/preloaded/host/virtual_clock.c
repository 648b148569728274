/* Virtual time: the network and the peers take turns, each jumping to when it is next due. */
#include "bench/core/units.h"
#include "bench/drivers/preloaded/host/hosted_run.h"
#include "bench/drivers/preloaded/host/monitor.h"
#include "bench/drivers/preloaded/host/run_ahead.h"
#include "bench/drivers/preloaded/shared/kernel.h"
#include "bench/os/interrupt.h"
#include "bench/os/wall_clock.h"

#define CHECK_INTERVAL_NS (50 * NS_PER_MS) /* of real time */
#define PACED_STEP_NS (2 * NS_PER_MS)
#define LONGEST_STEP_NS (250 * NS_PER_MS) /* how far peers run before the driver looks again */
/* With no duration, this long without a packet or a tic may mean that nobody will ever finish. */
#define SILENCE_NS (300 * NS_PER_S)

/* So may this many of the watchdog's periods, where a busy peer makes the clock crawl. */
enum { SILENT_WATCHDOGS = 8 };

/* Looking for lost tasks reads /proc, so each check takes only the next few peers. */
enum { PEERS_IN_A_CHECK = 8 };

struct virtual_clock {
    struct hosted_run *run;
    struct shared_state *shared;
    struct event_queue *events;
    struct forecast *forecast;
    bool scenario_runs;
    int64_t end_ns;                    /* of the scenario */
    int64_t active_ns, active_wall_ns; /* when a peer last did something that shows */
    int64_t checked_wall_ns;
    uint32_t checked_peers;
    int64_t paced_ns; /* how far the run has been held to real time */
    bool was_paced;
};

static void note_activity(struct virtual_clock *clock)
{
    clock->active_ns = events_now(clock->events);
    clock->active_wall_ns = 0;
}

static void receive(void *context, int64_t now_ns, const struct interface *to,
                    const struct packet *packet)
{
    struct virtual_clock *clock = context;
    note_activity(clock);
    hosted_run_receive(clock->run, now_ns, to, packet);
}

static void start_scenario(struct virtual_clock *clock, int64_t at_ns)
{
    if (!clock->scenario_runs)
        hosted_run_start_scenario(clock->run, at_ns);
    clock->scenario_runs = true;
}

/* Brings the network to the peers' time `at_ns`. False if the script failed. */
static bool advance(struct virtual_clock *clock, int64_t at_ns)
{
    struct hosted_run *run = clock->run;
    if (start_order_is_due(&run->starts, at_ns))
        start_scenario(clock, at_ns);
    start_order_advance(&run->starts, at_ns);
    return !clock->scenario_runs || events_run(clock->events, at_ns - run->origin_ns);
}

static void note_exit(struct virtual_clock *clock, uint32_t peer)
{
    struct peer_group *group = clock->run->group;
    if (!peer_group_exited(group, peer) &&
        !scheduler_has_process(&host_peer(&clock->run->host, peer)->scheduler,
                               peer_group_pid(group, peer)))
        peer_group_await_exit(group, peer, events_now(clock->events));
}

/* Takes what a peer did at its present, which is now everyone's. */
static bool collect(struct virtual_clock *clock, struct peer_state *state)
{
    struct hosted_run *run = clock->run;
    struct entry_queue *sends = &run->peers[state->peer - 1].sends;
    host_take(&run->host, state);
    if (entry_queue_peek(sends))
        start_scenario(clock, state->scheduler.now_ns);
    if (!advance(clock, state->scheduler.now_ns))
        return false;

    if (entry_queue_peek(sends) || entry_queue_peek(&run->peers[state->peer - 1].reports))
        note_activity(clock);
    pipes_find_closed(&run->host.pipes);
    hosted_run_note_closed(run, state->peer);
    for (const struct journal_entry *send; (send = entry_queue_pop(sends));)
        hosted_run_send(run, state->peer, send);
    hosted_run_report(run, state->peer);
    if (state->scheduler.lost_process) {
        peer_group_read_tics(run->group, state->peer, events_now(clock->events));
        note_exit(clock, state->peer);
    }
    state->scheduler.lost_process = state->scheduler.needs_driver = false;
    turn_announce(clock->shared, state);
    return advance(clock, state->scheduler.now_ns);
}

/* Processes that were killed from outside, and threads that were set aside and have come back. */
static void find_lost_tasks(struct virtual_clock *clock, struct peer_state *state)
{
    int64_t now_ns = clock->run->origin_ns + events_now(clock->events);
    for (struct task *task = state->scheduler.tasks;
         task < state->scheduler.tasks + state->scheduler.task_count; task++) {
        if (task->used && task->due_ns == TIME_NEVER && task->pid == task->tid &&
            process_is_gone(task->pid)) {
            state->scheduler.now_ns = time_max(state->scheduler.now_ns, now_ns);
            scheduler_forget(&state->scheduler, task->pid);
        } else if (task->due_ns < state->scheduler.now_ns) {
            task->due_ns = now_ns;
        }
    }
    turn_announce(clock->shared, state);
}

static uint32_t first_unfinished(const struct hosted_run *run)
{
    uint32_t peer = run->plan->has_server ? 2 : 1;
    while (peer < run->plan->count && peer_group_exited(run->group, peer))
        peer++;
    return peer;
}

static bool has_unscheduled(const struct shared_state *shared)
{
    for (uint32_t i = 0; shared->had_unscheduled && i < shared->peer_count; i++) {
        if (shared->peers[i].scheduler.unscheduled > 0)
            return true;
    }
    return false;
}

static void watch_silence(struct virtual_clock *clock, int64_t first_due_ns, int64_t wall_ns)
{
    struct host *host = &clock->run->host;
    /* A silence that the scenario imposes is no sign of a hang. */
    if (clock->active_ns < clock->run->starts.quiet_until_ns ||
        scenario_may_start_peers(clock->run->experiment->scenario))
        note_activity(clock);
    if (clock->active_wall_ns == 0)
        clock->active_wall_ns = wall_ns;
    int64_t silent_ns = events_now(clock->events) - clock->active_ns;
    bool hopeless = first_due_ns == TIME_NEVER && !has_unscheduled(clock->shared);
    int64_t periods = (wall_ns - clock->active_wall_ns) / host->setup.watchdog_ns;
    bool too_long = silent_ns >= SILENCE_NS ? hopeless || periods > 0 : periods >= SILENT_WATCHDOGS;
    if (clock->end_ns != TIME_NEVER || !too_long)
        return;
    error_set(&host->stall, EXIT_FAILED,
              "peer %u made no progress: it %s, and nothing has crossed the network since %.3f s. "
              "Give the run a --duration if that is as it should be",
              first_unfinished(clock->run),
              hopeless ? "waits with no timeout, as all the others do" : "has not exited",
              time_to_s(clock->active_ns));
}

static void check_periodically(struct virtual_clock *clock, int64_t first_due_ns)
{
    int64_t wall_ns = wall_clock_ns();
    watch_silence(clock, first_due_ns, wall_ns);
    /* What takes no turns keeps real time, so the others must not race ahead of it. */
    bool paced = clock->was_paced || has_unscheduled(clock->shared);
    clock->was_paced = has_unscheduled(clock->shared);
    if (paced)
        kernel_sleep(time_min(events_now(clock->events) - clock->paced_ns, PACED_STEP_NS));
    else if (wall_ns - clock->checked_wall_ns < CHECK_INTERVAL_NS)
        return;
    clock->paced_ns = events_now(clock->events);
    monitor_peers(&clock->run->host);
    recording_keep_up(clock->run->recording);
    uint32_t count = clock->shared->peer_count;
    for (uint32_t i = 0; i < count && (paced || i < PEERS_IN_A_CHECK); i++)
        find_lost_tasks(clock, &clock->shared->peers[clock->checked_peers++ % count]);
    clock->checked_wall_ns = wall_clock_ns();
}

/* In the peers' time: when the driver must next act, at the scenario's `event_ns` or sooner. */
static int64_t next_limit_ns(const struct virtual_clock *clock, int64_t event_ns)
{
    int64_t limit_ns =
        clock->run->starts.waits_for_server ? clock->run->starts.deadline_ns : TIME_NEVER;
    if (!clock->scenario_runs)
        return limit_ns;
    int64_t step_ns = has_unscheduled(clock->shared) ? PACED_STEP_NS : LONGEST_STEP_NS;
    int64_t next_ns = time_min(event_ns, events_now(clock->events) + step_ns);
    return time_min(limit_ns, clock->run->origin_ns + time_min(next_ns, clock->end_ns));
}

static bool has_players(const struct hosted_run *run)
{
    return run->starts.waits_for_server || !peer_group_finished(run->group);
}

/* False when the run is over. */
static bool step(struct virtual_clock *clock)
{
    struct hosted_run *run = clock->run;
    struct shared_state *shared = clock->shared;
    int64_t limit_ns = next_limit_ns(clock, events_next(clock->events));
    struct peer_state *first = turn_first_due(shared);
    int64_t due_ns = shared->due_ns[first->peer - 1];
    if (due_ns >= limit_ns) {
        bool goes_on = advance(clock, limit_ns);
        check_periodically(clock, due_ns);
        return goes_on && has_players(run) &&
               events_now(clock->events) < time_min(clock->end_ns, LIMIT_DURATION_NS);
    }
    if (first->scheduler.needs_driver)
        return collect(clock, first) && has_players(run);

    /* Any event may start the players, and so none is passed while they wait for the server. */
    int64_t change_ns = scenario_next_change_ns(run->experiment->scenario);
    shared->limit_ns = run->starts.waits_for_server ? limit_ns : next_limit_ns(clock, change_ns);
    run_ahead_allow(run, clock->forecast);
    if (monitor_turn(&run->host, turn_earliest(shared)))
        return true;
    /* The run ends when the peer that has the turn got it. */
    if (shared->running != 0)
        advance(clock, time_max(host_peer(&run->host, shared->running)->scheduler.now_ns,
                                run->origin_ns + events_now(clock->events)));
    return false;
}

bool play_in_virtual_time(struct hosted_run *run, struct error *error)
{
    struct scenario *scenario = run->experiment->scenario;
    struct virtual_clock clock = { .run = run,
                                   .shared = run->host.shared,
                                   .events = scenario->events,
                                   .end_ns = scenario_end_ns(scenario) };
    clock.forecast = forecast_new(scenario->network, run->plan->count, run->options->time_step_ns);
    clock.shared->has_server = run->plan->has_server;
    network_receive_with(scenario->network, receive, &clock);
    hosted_run_start(run, 0);
    if (!run->starts.waits_for_server)
        start_scenario(&clock, 0);
    while (step(&clock) && host_is_sound(&run->host) && !interrupt_requested())
        continue;
    forecast_free(clock.forecast);
    if (clock.end_ns == TIME_NEVER && events_now(clock.events) >= LIMIT_DURATION_NS)
        error_set(&run->host.stall, EXIT_FAILED, "peer %u has not exited within the limit of %s",
                  first_unfinished(run), format_time(LIMIT_DURATION_NS).text);
    return hosted_run_conclude(run, error);
}
