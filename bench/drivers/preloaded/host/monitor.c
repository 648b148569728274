#include "bench/drivers/preloaded/host/monitor.h"

#include <stdio.h>
#include <stdlib.h>

#include "bench/core/units.h"
#include "bench/drivers/preloaded/shared/kernel.h"
#include "bench/os/interrupt.h"
#include "bench/os/wall_clock.h"

/* No shorter than the kernel's tick, so that waiting this long never reprograms a hardware timer.
 */
#define LOOK_INTERVAL_NS (10 * NS_PER_MS)
#define EXIT_INTERVAL_NS (50 * NS_PER_US)
#define LONGEST_LOOK_NS (100 * NS_PER_MS) /* more means that lagbench itself was suspended */
#define BLOCKED_NS (500 * NS_PER_MS)
#define GRACE_NS NS_PER_S

struct program_name {
    char text[32];
};

static struct program_name name_of(pid_t pid)
{
    struct program_name name = { "" };
    char *path = text_format("/proc/%d/comm", pid);
    FILE *file = fopen(path, "re");
    if (file && fgets(name.text, sizeof name.text, file))
        name.text[strcspn(name.text, "\n")] = '\0';
    if (file)
        fclose(file);
    free(path);
    return name;
}

static void take_complaints(struct host *host, struct peer_state *state)
{
    for (uint32_t i = 0; i < state->outbox.warning_count && i < PEER_WARNINGS; i++)
        warnings_add(host->setup.warnings, "peer %u %.*s", state->peer,
                     (int)sizeof state->outbox.warnings[i], state->outbox.warnings[i]);
    if (state->outbox.refused && host->refusal.status == EXIT_DONE)
        error_set(&host->refusal, EXIT_UNSUPPORTED, "peer %u %.1500s. " REAL_TIME_ADVICE,
                  state->peer, state->outbox.refusal);
}

/* Whoever has the turn keeps it when it dies. Under a tool, that has the last word. */
static void forget_dead_process(struct host *host, struct peer_state *state, struct task *task)
{
    struct playback *playback = &host->shared->playback;
    pid_t pid = task->pid, tool = playback->tool_pid;
    if (tool && pid == playback->main_pid && pid != tool)
        process_await_end(tool);
    scheduler_forget(&state->scheduler, pid);
    turn_give(host->shared, state, turn_after(host->shared, state));
}

static bool others_wait(const struct peer_state *state, const struct task *running)
{
    for (const struct task *task = state->scheduler.tasks;
         task < state->scheduler.tasks + state->scheduler.task_count; task++) {
        if (task != running && task->due_ns != TIME_NEVER)
            return true;
    }
    return false;
}

/* It may be waiting for one of the others, so they go on without it until it comes back. */
static void set_aside(struct host *host, struct peer_state *state, struct task *task)
{
    warnings_add(host->setup.warnings,
                 "peer %u (%s) blocked in a call that lagbench does not cover; its other threads "
                 "went on without it, so this run may not repeat",
                 state->peer, name_of(task->pid).text);
    task->set_aside = true;
    task->due_ns = TIME_NEVER;
    host->shared->had_unscheduled = true;
    state->scheduler.unscheduled++;
    turn_give(host->shared, state, turn_after(host->shared, state));
}

static bool has_other_threads(const struct peer_state *state, const struct task *running)
{
    for (const struct task *task = state->scheduler.tasks;
         task < state->scheduler.tasks + state->scheduler.task_count; task++) {
        if (task != running && task->used && task->pid == running->pid)
            return true;
    }
    return false;
}

static void report_hang(struct host *host, const struct peer_state *state, const struct task *task)
{
    const char *doing = "computes without reading the clock, sleeping or waiting";
    if (thread_is_asleep(task->pid, task->tid))
        doing = "is blocked in a system call that lagbench does not cover";
    else if (!thread_will_run(task->pid, task->tid))
        doing = "has been stopped";
    else if (has_other_threads(state, task))
        doing = "computes without reading the clock, sleeping or waiting. Threads take turns here, "
                "so a loop that waits for another thread's variable must sleep or yield";
    host->hung = true;
    error_set(&host->stall, EXIT_FAILED,
              "peer %u (%s) made no progress for %s of real time: it %s. If it is only slow, "
              "raise --watchdog",
              state->peer, name_of(task->pid).text, format_time(host->setup.watchdog_ns).text,
              doing);
}

static int64_t watch_turn(struct host *host, struct peer_state *state, int64_t now_ns)
{
    struct turn_watch *last = &host->watches[state->peer - 1];
    uint32_t turns = state->scheduler.turns, running = state->scheduler.running;
    if (running == 0 || running > LIMIT_PEER_THREADS)
        return TIME_NEVER;
    struct task *task = &state->scheduler.tasks[running - 1];
    if (turns != last->turns)
        *last = (struct turn_watch){ turns, now_ns, 0, 0 };
    int64_t since_ns = now_ns - last->at_ns;
    if (!task->exiting && since_ns < LOOK_INTERVAL_NS)
        return LOOK_INTERVAL_NS;

    last->at_ns = now_ns;
    since_ns = task->outside ? 0 : time_min(since_ns, LONGEST_LOOK_NS);
    last->still_ns += since_ns;
    /* One that computes for long on a busy machine, and dozes once, must keep its turn. */
    bool asleep = since_ns > 0 && !task->exiting && thread_is_asleep(task->pid, task->tid);
    last->asleep_ns = asleep ? last->asleep_ns + since_ns : 0;
    bool gone = process_is_gone(task->pid);
    bool blocked = !gone && last->asleep_ns >= BLOCKED_NS && !host->shared->playback.tool_pid &&
                   others_wait(state, task);
    if (state->scheduler.turns != turns || state->scheduler.running != running)
        return LOOK_INTERVAL_NS;
    if (gone)
        forget_dead_process(host, state, task);
    else if (blocked)
        set_aside(host, state, task);
    else if (host->setup.watchdog_ns && last->still_ns >= host->setup.watchdog_ns)
        report_hang(host, state, task);
    return task->exiting && last->still_ns < LONGEST_LOOK_NS ? EXIT_INTERVAL_NS : LOOK_INTERVAL_NS;
}

int64_t monitor_peers(struct host *host)
{
    int64_t now_ns = wall_clock_ns(), soon_ns = TIME_NEVER;
    deliveries_accept(&host->deliveries);
    pipes_accept(&host->pipes);
    for (uint32_t peer = 1; peer <= host->setup.peer_count; peer++) {
        struct peer_state *state = host_peer(host, peer);
        host_take(host, state);
        take_complaints(host, state);
        soon_ns = time_min(soon_ns, watch_turn(host, state, now_ns));
    }
    return soon_ns;
}

static bool is_drivers_turn(const struct shared_state *shared, const struct peer_state *state)
{
    return (shared->pace == PACE_VIRTUAL ? shared->running : state->scheduler.running) == 0;
}

static bool await_turn(struct host *host, const struct peer_state *state, int64_t deadline_ns)
{
    struct shared_state *shared = host->shared;
    for (unsigned looks = 0;; looks++) {
        uint32_t wakeups = shared->wakeups;
        if (is_drivers_turn(shared, state))
            return true;
        int64_t patience_ns = time_min(monitor_peers(host), LOOK_INTERVAL_NS);
        bool interrupted = deadline_ns == TIME_NEVER
                               ? interrupt_requested() && !host->setup.ignores_interrupts
                               : wall_clock_ns() > deadline_ns;
        /* A peer that is only busy gets a moment to come back, so that it can be stopped gently. */
        if (!host_is_sound(host) || (interrupted && looks > 10))
            return false;
        kernel_await(&shared->wakeups, wakeups, patience_ns);
    }
}

static bool give_and_await(struct host *host, struct task_turn turn, int64_t deadline_ns)
{
    if (!turn.task)
        return true;
    uint32_t wakeups = host->shared->wakeups;
    turn_give(host->shared, NULL, turn);
    kernel_await(&host->shared->wakeups, wakeups, LOOK_INTERVAL_NS);
    return await_turn(host, turn.state, deadline_ns);
}

bool monitor_turn(struct host *host, struct task_turn turn)
{
    return give_and_await(host, turn, TIME_NEVER);
}

static void await_signal(const struct peer_state *state, int64_t deadline_ns)
{
    for (const struct task *task = state->scheduler.tasks;
         task < state->scheduler.tasks + state->scheduler.task_count; task++) {
        while (task->used && !process_has_pending(task->pid, SIGTERM) &&
               !process_is_gone(task->pid) && wall_clock_ns() < deadline_ns)
            kernel_sleep(EXIT_INTERVAL_NS);
    }
}

static void wind_down(struct host *host, struct peer_state *state, int64_t deadline_ns)
{
    struct shared_state *shared = host->shared;
    if (!await_turn(host, state, deadline_ns))
        return;
    await_signal(state, time_min(deadline_ns, wall_clock_ns() + LONGEST_LOOK_NS));
    scheduler_signal(&state->scheduler, 0);
    shared->limit_ns = state->scheduler.now_ns + GRACE_NS;
    int64_t *due_ns = &shared->due_ns[state->peer - 1];
    for (bool back = true; back && wall_clock_ns() < deadline_ns;) {
        host_take(host, state);
        state->scheduler.needs_driver = false;
        turn_announce(shared, state);
        if (*due_ns >= shared->limit_ns)
            break;
        back = give_and_await(host,
                              shared->pace == PACE_VIRTUAL ? turn_earliest(shared)
                                                           : turn_at(shared, state, *due_ns),
                              deadline_ns);
    }
    *due_ns = TIME_NEVER;
}

void monitor_wind_down(struct host *host)
{
    struct shared_state *shared = host->shared;
    if (shared->pace == PACE_FREE || (shared->pace == PACE_VIRTUAL && shared->running != 0))
        return;
    shared->recording = false;
    shared->wakes_by_signal = false;
    turn_expect_nothing(shared);
    for (uint32_t peer = 1; peer <= shared->peer_count && shared->running == 0; peer++)
        wind_down(host, host_peer(host, peer),
                  shared->playback.tool_pid ? TIME_NEVER - 1 : wall_clock_ns() + 2 * GRACE_NS);
}
