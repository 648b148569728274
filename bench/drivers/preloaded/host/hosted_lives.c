/* What the preloaded driver does when a program starts, is suspended or is killed. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/drivers/preloaded/host/hosted_run.h"

static bool prepare(void *context, uint32_t peer, struct error *error)
{
    struct hosted_run *run = context;
    struct peer_launch launch = { .before_exec = host_enter,
                                  .context = &run->host,
                                  .sees_printed = run->host.shared->pace != PACE_FREE };
    uint32_t life = ++run->peers[peer - 1].life;
    host_peer(&run->host, peer)->randomness = peer_randomness_of(run->host.setup.seed, peer, life);
    return peer_group_prepare(run->group, peer, &launch, error) &&
           recording_create(run->recording, peer, life, peer_group_folder(run->group, peer), error);
}

static bool stdin_waits(const struct peer_plan *plan, uint32_t peer)
{
    struct stat status;
    return peer == plan->interactive || (peer == plan->count && fstat(STDIN_FILENO, &status) == 0 &&
                                         (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

static void admit(void *context, uint32_t peer, int64_t at_ns)
{
    struct hosted_run *run = context;
    const struct shared_state *shared = run->host.shared;
    const struct scenario *scenario = run->experiment->scenario;
    char folder[PATH_MAX] = "";
    struct journal_start start = { .peer = peer,
                                   .peer_count = shared->peer_count,
                                   .life = run->peers[peer - 1].life,
                                   .command = peer_group_command(run->group, peer),
                                   .folder = getcwd(folder, sizeof folder) ? folder : "",
                                   .seed = scenario->seed,
                                   .is_virtual = shared->pace == PACE_VIRTUAL,
                                   .stdin_waits = stdin_waits(run->plan, peer),
                                   .clock = host_peer(&run->host, peer)->clock };
    hosted_run_find_subnets(run, peer, start.subnets);
    recording_start(run->recording, at_ns, &start);
    if (run->has_moves || network_router(scenario->network, 1))
        hosted_run_readdress(run, peer, at_ns);
    run->peers[peer - 1].started = true;
    host_admit(&run->host, peer, peer_group_pid(run->group, peer), at_ns);
}

static bool server_has_bound(void *context)
{
    const struct hosted_run *run = context;
    return host_peer(&run->host, 1)->sockets.has_bound;
}

static bool hold(void *context, uint32_t peer, int64_t at_ns, int64_t until_ns)
{
    struct hosted_run *run = context;
    if (run->host.shared->pace == PACE_FREE)
        return false;
    hosted_run_tell(run, peer, entry_of(ENTRY_SUSPENSION, at_ns, 0, sizeof until_ns), &until_ns);
    return true;
}

/* Its journal ends here, and what it does while it dies is not heard. */
static void stop_hearing(void *context, uint32_t peer, int64_t at_ns)
{
    struct hosted_run *run = context;
    struct error error;
    host_take(&run->host, host_peer(&run->host, peer));
    hosted_run_report(run, peer);
    run->peers[peer - 1].started = false;
    at_ns = hosted_run_not_before(run, peer, at_ns);
    if (!recording_end(run->recording, peer, at_ns, peer_group_exited(run->group, peer), &error))
        run_logs_note_cut(run->experiment->logs, error.message);
}

/* As a kernel would, its machine closes the connections that it left open. */
static void clear_away(void *context, uint32_t peer)
{
    struct hosted_run *run = context;
    struct hosted_peer *hosted = &run->peers[peer - 1];
    pipes_find_closed(&run->host.pipes);
    hosted_run_note_closed(run, peer);
    /* With a time step it may have run past its death, and what it sent then never leaves. */
    int64_t now_ns = run->origin_ns + events_now(run->experiment->scenario->events);
    for (const struct journal_entry *send; (send = entry_queue_pop(&hosted->sends));)
        if (!run->options->virtual_time || send->at_ns <= now_ns || !entry_is_send(send))
            hosted_run_send(run, peer, send);
    hosted->arrivals.start = hosted->arrivals.end;
    host_forget(&run->host, peer);
}

const struct start_hooks hosted_start_hooks = { .server_has_bound = server_has_bound,
                                                .prepare = prepare,
                                                .before_start = admit,
                                                .before_kill = stop_hearing,
                                                .after_kill = clear_away,
                                                .hold = hold };
