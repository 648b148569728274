#include "bench/drivers/preloaded/shared/turns.h"

#include "bench/drivers/preloaded/shared/kernel.h"

static int64_t earliest_task_ns(const struct peer_state *state)
{
    int64_t due_ns = TIME_NEVER;
    for (uint32_t i = 0; i < state->scheduler.task_count; i++) {
        if (!state->scheduler.tasks[i].stopped)
            due_ns = time_min(due_ns, state->scheduler.tasks[i].due_ns);
    }
    return due_ns;
}

static struct task *next_ready(struct peer_state *state)
{
    for (uint32_t i = 0; i < state->scheduler.task_count; i++) {
        uint32_t index = (state->scheduler.next_task + i) % state->scheduler.task_count;
        if (state->scheduler.tasks[index].due_ns <= state->scheduler.now_ns &&
            !state->scheduler.tasks[index].stopped) {
            state->scheduler.next_task = index + 1;
            state->scheduler.tasks[index].due_ns = TIME_NEVER;
            state->scheduler.tasks[index].wakes = 0;
            atomic_fetch_add_explicit(&state->scheduler.turns, 1, memory_order_relaxed);
            return &state->scheduler.tasks[index];
        }
    }
    return NULL;
}

static struct task_turn begin_round(struct peer_state *state, int64_t at_ns)
{
    if (at_ns > state->scheduler.now_ns) {
        state->scheduler.now_ns = at_ns;
        state->scheduler.rounds = 0;
        state->scheduler.next_task = 0;
    }
    state->scheduler.rounds++;
    return (struct task_turn){ state, next_ready(state) };
}

void turn_announce(struct shared_state *shared, struct peer_state *state)
{
    bool held = state->scheduler.needs_driver && shared->pace == PACE_VIRTUAL;
    int64_t free_ns = time_max(state->scheduler.now_ns, state->scheduler.resumes_ns);
    shared->due_ns[state->peer - 1] =
        held ? state->scheduler.now_ns : time_max(earliest_task_ns(state), free_ns);
}

struct peer_state *turn_first_due(struct shared_state *shared)
{
    uint32_t first = 0;
    int64_t first_ns = shared->due_ns[0];
    for (uint32_t i = 1; i < shared->peer_count; i++) {
        if (shared->due_ns[i] < first_ns) {
            first_ns = shared->due_ns[i];
            first = i;
        }
    }
    return &shared->peers[first];
}

void turn_expect_nothing(struct shared_state *shared)
{
    for (uint32_t i = 0; i < shared->peer_count; i++)
        shared->due_ns[i] = shared->hears_ns[i] = shared->stops_ns[i] = TIME_NEVER;
}

/* When something could first reach the peer. */
static int64_t find_horizon(const struct shared_state *shared, const struct peer_state *state)
{
    uint32_t own = state->peer - 1;
    int64_t horizon_ns = time_min(shared->limit_ns, shared->stops_ns[own]), others_ns = TIME_NEVER;
    for (uint32_t i = 0; i < shared->peer_count; i++) {
        if (i == own)
            continue;
        int64_t acts_ns = time_min(shared->due_ns[i], shared->hears_ns[i]);
        horizon_ns = time_min(horizon_ns, time_after(acts_ns, state->lead_ns[i]));
        others_ns = time_min(others_ns, acts_ns);
    }
    /* The run ends with its last player, and a server must not have run past that. */
    if (shared->has_server && own == 0)
        horizon_ns = time_min(horizon_ns, time_after(time_max(others_ns, shared->played_ns), 1));
    return horizon_ns;
}

static int64_t first_hearing_ns(const struct shared_state *shared)
{
    int64_t first_ns = TIME_NEVER;
    for (uint32_t i = 0; i < shared->peer_count; i++)
        first_ns = time_min(first_ns, shared->hears_ns[i]);
    return first_ns;
}

struct task_turn turn_earliest(struct shared_state *shared)
{
    struct peer_state *state = turn_first_due(shared);
    int64_t due_ns = shared->due_ns[state->peer - 1];
    if (due_ns >= shared->limit_ns || state->scheduler.needs_driver)
        return (struct task_turn){ 0 };
    state->scheduler.horizon_ns = find_horizon(shared, state);
    /* Peers that are due together may have no delay between them; then the first goes first. */
    if (due_ns >= state->scheduler.horizon_ns && due_ns >= first_hearing_ns(shared))
        return (struct task_turn){ 0 };
    return begin_round(state, due_ns);
}

struct task_turn turn_at(struct shared_state *shared, struct peer_state *state, int64_t at_ns)
{
    state->scheduler.horizon_ns = time_max(at_ns, state->scheduler.now_ns) + TURN_SLICE_NS;
    struct task_turn turn = begin_round(state, at_ns);
    if (!turn.task)
        turn_announce(shared, state);
    return turn;
}

struct task_turn turn_after(struct shared_state *shared, struct peer_state *state)
{
    bool is_virtual = shared->pace == PACE_VIRTUAL;
    struct task_turn turn = { state, NULL };
    if (is_virtual || state->scheduler.now_ns < state->scheduler.horizon_ns)
        turn.task = next_ready(state);
    if (turn.task)
        return turn;

    turn_announce(shared, state);
    if (!is_virtual)
        return turn;
    int64_t due_ns = shared->due_ns[state->peer - 1];
    if (due_ns < state->scheduler.horizon_ns && !state->scheduler.needs_driver)
        return begin_round(state, due_ns);
    if (state->peer > 1)
        shared->played_ns = time_max(shared->played_ns, state->scheduler.now_ns);
    return turn_earliest(shared);
}

void driver_wake(struct shared_state *shared)
{
    atomic_fetch_add(&shared->wakeups, 1);
    if (shared->wakes_by_signal)
        kernel_call(SYS_kill, shared->driver_pid, DRIVER_WAKE_SIGNAL);
    else
        kernel_wake(&shared->wakeups);
}

void turn_give(struct shared_state *shared, struct peer_state *from, struct task_turn turn)
{
    bool is_virtual = shared->pace == PACE_VIRTUAL;
    if (from && (from != turn.state || !turn.task))
        atomic_store(&from->scheduler.running, 0);
    if (!turn.task) {
        if (is_virtual)
            atomic_store(&shared->running, 0);
        if (from)
            driver_wake(shared);
        return;
    }
    atomic_store(&turn.state->scheduler.running,
                 (uint32_t)(turn.task - turn.state->scheduler.tasks) + 1);
    if (is_virtual)
        atomic_store(&shared->running, turn.state->peer);
    if (turn.task->exiting)
        driver_wake(shared);
    atomic_store(&turn.task->go, GO_RUN);
    kernel_wake(&turn.task->go);
}
