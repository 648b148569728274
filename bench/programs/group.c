#include "bench/programs/group.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/process.h"
#include "bench/os/wall_clock.h"
#include "bench/programs/exit_status.h"
#include "bench/programs/group_state.h"
#include "bench/programs/output.h"
#include "bench/programs/reference_streams.h"
#include "bench/run/dissection.h"

static bool open_member(struct peer_group *group, uint32_t peer, const char *run_folder,
                        struct error *error)
{
    struct group_member *member = &group->members[peer];
    member->folder = text_format("%s/peer%u", run_folder, peer);
    member->tics_fd = member->report_socket = -1;
    member->reports.run = &group->reports;
    member->reports.peer = peer;
    return folder_lend(member->folder, error) &&
           output_reserve(member->folder, peer_output_name(false), error) &&
           output_reserve(member->folder, peer_output_name(true), error) &&
           (!group->plan->pcap ||
            (member->capture = peer_capture_open(group->experiment->logs, peer, error)));
}

/* Otherwise the lack would show in some later step, which could not name the cure. */
static bool has_descriptors_for(const struct peer_plan *plan, struct error *error)
{
    /* A namespace, a supervisor's channel and gate, and two routes for reports. */
    enum { SHARED = 32, EACH = 5 };
    unsigned needed = SHARED + plan->count * (EACH + (unsigned)plan->pcap + plan->reference);
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= needed ||
           fail_with(error, EXIT_UNSUPPORTED, "this run needs %u open files; raise `ulimit -n`",
                     needed);
}

struct peer_group *peer_group_new(struct experiment *experiment, const struct peer_plan *plan,
                                  struct error *error)
{
    descriptors_raise_limit();
    if (!has_descriptors_for(plan, error))
        return NULL;
    struct peer_group *group = allocate(1, sizeof *group);
    group->experiment = group->reports.experiment = experiment;
    group->plan = plan;
    group->members = allocate(plan->count + 1, sizeof *group->members);
    group->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (plan->interactive)
        tcgetattr(STDIN_FILENO, &group->terminal_mode);

    char *folder = group->epoll < 0 ? NULL : realpath(experiment->folder, NULL);
    bool opened = folder || fail(error, "%s: %s", experiment->folder, strerror(errno));
    for (uint32_t peer = 1; opened && peer <= plan->count; peer++)
        opened = open_member(group, peer, folder, error);
    free(folder);
    if (opened)
        return group;
    peer_group_free(group);
    return NULL;
}

static void kill_and_reap(struct peer_group *group)
{
    for (uint32_t peer = 1; peer <= group->plan->count; peer++)
        supervisor_kill(&group->members[peer].supervisor);
    for (uint32_t peer = 1; peer <= group->plan->count; peer++) {
        struct group_member *member = &group->members[peer];
        bool has_terminal = member->supervisor.pid && peer == group->plan->interactive;
        supervisor_reap(&member->supervisor);
        if (has_terminal)
            group_reclaim_terminal(group);
        member->supervised = false;
    }
    group->supervised_count = 0;
}

void peer_group_free(struct peer_group *group)
{
    if (!group)
        return;
    kill_and_reap(group);
    for (uint32_t peer = 1; peer <= group->plan->count && group->members[peer].folder; peer++) {
        struct group_member *member = &group->members[peer];
        descriptor_close(&member->tics_fd);
        descriptor_close(&member->report_socket);
        report_reader_release(&member->reports);
        folder_take_back(member->folder);
        free(member->folder);
        free(member->command);
    }
    run_reports_release(&group->reports);
    descriptor_close(&group->epoll);
    free(group->members);
    free(group);
}

void peer_group_set_origin(struct peer_group *group, int64_t monotonic_ns, int64_t realtime_ns)
{
    group->realtime_origin_ns = realtime_ns;
    for (uint32_t peer = 1; peer <= group->plan->count; peer++)
        group->members[peer].reports.origin_ns = monotonic_ns;
}

static void forget_life(struct peer_group *group, struct group_member *member)
{
    supervisor_reap(&member->supervisor);
    peer_verdict_carry(&member->supervisor.report, &member->earlier);
    member->earlier = member->supervisor.report;
    group_unwatch(group, &member->tics_fd);
    memset(&member->reports.streams, 0, sizeof member->reports.streams);
    member->killed = false;
}

/* A reference peer's clock goes on through a restart, as it does in `sim`. */
static char *command_of(const struct peer_group *group, uint32_t peer, bool restarted)
{
    const char *planned = group->plan->commands[peer - 1];
    if (!restarted || !group->plan->reference)
        return text_copy(planned);
    return text_format("%s --from=%" PRId64 "ns", planned,
                       events_now(group->experiment->scenario->events));
}

bool peer_group_prepare(struct peer_group *group, uint32_t peer, const struct peer_launch *launch,
                        struct error *error)
{
    struct group_member *member = &group->members[peer];
    bool restarted = member->killed;
    if (restarted)
        forget_life(group, member);
    free(member->command);
    member->command = command_of(group, peer, restarted);
    int tics[2];
    if (pipe2(tics, O_CLOEXEC) < 0)
        return fail_with(error, EXIT_UNSUPPORTED, "cannot start peer %u: %s; see `ulimit -n`", peer,
                         strerror(errno));
    member->tics_fd = tics[0];
    fcntl(tics[0], F_SETFL, O_NONBLOCK);
    struct peer_command command = { .plan = group->plan,
                                    .launch = launch,
                                    .text = member->command,
                                    .peer_count = group->plan->count,
                                    .peer = peer,
                                    .folder = member->folder,
                                    .tics_fd = tics[1],
                                    .restarted = restarted };
    bool prepared = supervisor_prepare(&member->supervisor, &command, error);
    close(tics[1]);
    if (!prepared)
        return fail_at(error, "cannot start peer %u", peer);

    member->supervised = true;
    group->supervised_count++;
    group_watch(group, member->supervisor.channel, peer, SOURCE_SUPERVISOR);
    group_watch(group, member->tics_fd, peer, SOURCE_TICS);
    return true;
}

void peer_group_start(struct peer_group *group, uint32_t peer)
{
    supervisor_start(&group->members[peer].supervisor);
}

void peer_group_suspend(struct peer_group *group, uint32_t peer, bool suspended)
{
    struct group_member *member = &group->members[peer];
    member->reports.last_ns = events_now(group->experiment->scenario->events);
    supervisor_suspend(&member->supervisor, suspended);
}

char *peer_group_command(const struct peer_group *group, uint32_t peer)
{
    return group->members[peer].command;
}

pid_t peer_group_pid(const struct peer_group *group, uint32_t peer)
{
    return group->members[peer].supervisor.report.command_pid;
}

const char *peer_group_folder(const struct peer_group *group, uint32_t peer)
{
    return group->members[peer].folder;
}

void peer_group_kill(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    struct group_member *member = &group->members[peer];
    group_read_reports(group, peer, now_ns);
    member->killed = true;
    member->reports.last_ns = now_ns;
    supervisor_kill(&member->supervisor);
}

bool peer_group_exited(const struct peer_group *group, uint32_t peer)
{
    const struct group_member *member = &group->members[peer];
    return member->supervisor.report.exited && !(member->killed && member->supervised);
}

bool peer_group_finished(const struct peer_group *group)
{
    for (uint32_t peer = group->plan->has_server ? 2 : 1; peer <= group->plan->count; peer++)
        if (!peer_group_exited(group, peer))
            return group->broken;
    return group->broken || !scenario_may_start_peers(group->experiment->scenario);
}

bool peer_group_send(struct peer_group *group, int64_t now_ns, const struct interface *from,
                     const uint8_t *frame, size_t size)
{
    struct scenario *scenario = group->experiment->scenario;
    struct tic_span tics = NO_TICS;
    if (group->plan->reference)
        tics = reference_tics(scenario->topology, frame, size);
    else if (group->experiment->wire)
        tics = dissection_read(group->experiment, now_ns, from->peer, frame, size);
    if (!network_send(scenario->network, now_ns, from, frame, size, tics))
        return false;
    peer_group_capture(group, from->peer, now_ns, frame, size);
    return true;
}

void peer_group_capture(struct peer_group *group, uint32_t peer, int64_t now_ns,
                        const uint8_t *frame, size_t size)
{
    if (peer <= group->plan->count && group->members[peer].capture)
        peer_capture_add(group->members[peer].capture, group->realtime_origin_ns + now_ns, frame,
                         size);
}

/* A game's line that comes later was written after the run; a reference peer's has its own time. */
static void read_last_reports(struct peer_group *group, int64_t now_ns)
{
    for (uint32_t peer = 1; peer <= group->plan->count; peer++)
        group_read_reports(group, peer, now_ns);
}

void peer_group_terminate(struct peer_group *group, int64_t now_ns)
{
    read_last_reports(group, now_ns);
    for (uint32_t peer = 1; peer <= group->plan->count && !group->terminated; peer++)
        supervisor_terminate(&group->members[peer].supervisor);
    group->terminated = true;
}

void peer_group_stop(struct peer_group *group, int64_t now_ns, int64_t grace_ns)
{
    peer_group_terminate(group, now_ns);
    int64_t deadline_ns = wall_clock_ns() + grace_ns;
    for (int64_t left_ns;
         group->supervised_count > 0 && (left_ns = deadline_ns - wall_clock_ns()) > 0;)
        group_serve(group, now_ns, (int)(left_ns / NS_PER_MS) + 1);
    for (uint32_t peer = 1; peer <= group->plan->count; peer++)
        supervisor_kill(&group->members[peer].supervisor);
    while (group->supervised_count > 0)
        group_serve(group, now_ns, -1);
    kill_and_reap(group);
    read_last_reports(group, now_ns);
}
