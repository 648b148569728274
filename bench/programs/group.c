#include "bench/programs/group.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/endpoint.h"
#include "bench/os/process.h"
#include "bench/os/wall_clock.h"
#include "bench/programs/capture.h"
#include "bench/programs/exit_status.h"
#include "bench/programs/output.h"
#include "bench/programs/reference_streams.h"
#include "bench/programs/report_reader.h"
#include "bench/programs/supervisor.h"
#include "bench/run/dissection.h"

/* An epoll event's data is the peer's number times SOURCES, plus one of these. */
enum source { SOURCE_SUPERVISOR, SOURCE_TICS, SOURCE_DATAGRAMS, SOURCES };

enum { DATAGRAMS_AT_ONCE = 64, DATAGRAM_BUFFER_BYTES = 4 << 20 };

struct member {
    char *folder, *command;
    struct supervisor supervisor;
    bool supervised;                  /* its supervisor is still there */
    bool killed;                      /* by the scenario, and not prepared again since */
    struct supervisor_report earlier; /* of its lives before a restart */
    int tics_fd, report_socket;
    struct report_reader reports;
    struct log_file *capture; /* NULL for none */
};

struct peer_group {
    struct experiment *experiment;
    const struct peer_plan *plan;
    struct member *members; /* by peer number */
    struct run_reports reports;
    int epoll;
    uint32_t supervised_count;
    bool terminated;
    bool broken; /* a reference peer has failed */
    int64_t realtime_origin_ns;
    struct termios terminal_mode;
};

static bool open_member(struct peer_group *group, uint32_t peer, const char *run_folder,
                        struct error *error)
{
    struct member *member = &group->members[peer];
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

/* A shell that was killed leaves the terminal in its own mode. */
static void reclaim_terminal(const struct peer_group *group)
{
    terminal_claim();
    tcsetattr(STDIN_FILENO, TCSANOW, &group->terminal_mode);
}

static void kill_and_reap(struct peer_group *group)
{
    for (uint32_t peer = 1; peer <= group->plan->count; peer++)
        supervisor_kill(&group->members[peer].supervisor);
    for (uint32_t peer = 1; peer <= group->plan->count; peer++) {
        struct member *member = &group->members[peer];
        bool has_terminal = member->supervisor.pid && peer == group->plan->interactive;
        supervisor_reap(&member->supervisor);
        if (has_terminal)
            reclaim_terminal(group);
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
        struct member *member = &group->members[peer];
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

static void watch(struct peer_group *group, int fd, uint32_t peer, enum source source)
{
    struct epoll_event event = { .events = EPOLLIN, .data.u32 = SOURCES * peer + source };
    epoll_ctl(group->epoll, EPOLL_CTL_ADD, fd, &event);
}

static void unwatch(struct peer_group *group, int *fd)
{
    if (*fd >= 0)
        epoll_ctl(group->epoll, EPOLL_CTL_DEL, *fd, NULL);
    descriptor_close(fd);
}

static void forget_life(struct peer_group *group, struct member *member)
{
    supervisor_reap(&member->supervisor);
    peer_verdict_carry(&member->supervisor.report, &member->earlier);
    member->earlier = member->supervisor.report;
    unwatch(group, &member->tics_fd);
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
    struct member *member = &group->members[peer];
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
    watch(group, member->supervisor.channel, peer, SOURCE_SUPERVISOR);
    watch(group, member->tics_fd, peer, SOURCE_TICS);
    return true;
}

void peer_group_start(struct peer_group *group, uint32_t peer)
{
    supervisor_start(&group->members[peer].supervisor);
}

void peer_group_suspend(struct peer_group *group, uint32_t peer, bool suspended)
{
    struct member *member = &group->members[peer];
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

int peer_group_fd(const struct peer_group *group)
{
    return group->epoll;
}

void peer_group_report(struct peer_group *group, uint32_t peer, struct report_piece piece,
                       int64_t now_ns)
{
    if (!group->members[peer].killed)
        report_reader_take(&group->members[peer].reports, piece, now_ns, group->terminated);
}

void peer_group_read_tics(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    int *fd = &group->members[peer].tics_fd;
    char bytes[OUTPUT_PIECE_BYTES];
    ssize_t size = *fd < 0 ? -1 : read(*fd, bytes, sizeof bytes);
    if (size > 0)
        peer_group_report(group, peer,
                          (struct report_piece){ ROUTE_DESCRIPTOR, bytes, (size_t)size }, now_ns);
    if (size == 0)
        unwatch(group, fd);
}

bool peer_group_listen(struct peer_group *group, uint32_t peer, int fd)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons(REPORT_PORT),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    group->members[peer].report_socket = fd;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0)
        return false;
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ DATAGRAM_BUFFER_BYTES }, sizeof(int));
    watch(group, fd, peer, SOURCE_DATAGRAMS);
    return true;
}

static void read_datagrams(struct peer_group *group, uint32_t peer, int64_t now_ns, int most)
{
    int fd = group->members[peer].report_socket;
    char bytes[OUTPUT_PIECE_BYTES];
    for (ssize_t size;
         fd >= 0 && most-- > 0 && (size = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT)) >= 0;)
        peer_group_report(group, peer, (struct report_piece){ ROUTE_DATAGRAM, bytes, (size_t)size },
                          now_ns);
}

/* All that waits in the pipe and the socket, but with an end even in a flood. */
static void read_reports(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    peer_group_read_tics(group, peer, now_ns);
    read_datagrams(group, peer, now_ns, LIMIT_REPORTS_PER_SECOND);
}

void peer_group_kill(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    struct member *member = &group->members[peer];
    read_reports(group, peer, now_ns);
    member->killed = true;
    member->reports.last_ns = now_ns;
    supervisor_kill(&member->supervisor);
}

static void note_exit(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    if (peer == group->plan->interactive)
        reclaim_terminal(group);
    read_reports(group, peer, now_ns);
    if (group->terminated || group->members[peer].killed)
        return;
    bool clean = group->members[peer].supervisor.report.wait_status == 0;
    if (clean)
        report_reader_finish(&group->members[peer].reports, now_ns);
    /* The others could only wait for it until the duration. */
    group->broken |= group->plan->reference && !clean;
    if (!group->plan->reference)
        recorder_game(group->experiment->recorder,
                      &(struct game_record){ .event = GAME_LEFT, .peer = peer, .at_ns = now_ns });
}

static void hear_supervisor(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    struct member *member = &group->members[peer];
    bool had_exited = member->supervisor.report.exited;
    struct printed_piece printed;
    if (!supervisor_listen(&member->supervisor, &printed)) {
        epoll_ctl(group->epoll, EPOLL_CTL_DEL, member->supervisor.channel, NULL);
        member->supervised = false;
        group->supervised_count--;
    } else if (printed.size > 0 && !member->killed) {
        report_reader_take(&member->reports,
                           (struct report_piece){ printed.route, printed.bytes, printed.size },
                           now_ns, printed.after_stop);
    }
    if (member->supervisor.report.exited && !had_exited)
        note_exit(group, peer, now_ns);
}

static void serve(struct peer_group *group, int64_t now_ns, int timeout_ms)
{
    struct epoll_event events[64];
    int count = epoll_wait(group->epoll, events, COUNT_OF(events), timeout_ms);
    for (int i = 0; i < count; i++) {
        uint32_t peer = events[i].data.u32 / SOURCES, source = events[i].data.u32 % SOURCES;
        if (source == SOURCE_SUPERVISOR)
            hear_supervisor(group, peer, now_ns);
        else if (source == SOURCE_TICS)
            peer_group_read_tics(group, peer, now_ns);
        else
            read_datagrams(group, peer, now_ns, DATAGRAMS_AT_ONCE);
    }
}

void peer_group_poll(struct peer_group *group, int64_t now_ns)
{
    serve(group, now_ns, 0);
}

void peer_group_await_exit(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    while (group->members[peer].supervised && !peer_group_exited(group, peer))
        hear_supervisor(group, peer, now_ns);
}

bool peer_group_exited(const struct peer_group *group, uint32_t peer)
{
    const struct member *member = &group->members[peer];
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
        read_reports(group, peer, now_ns);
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
        serve(group, now_ns, (int)(left_ns / NS_PER_MS) + 1);
    for (uint32_t peer = 1; peer <= group->plan->count; peer++)
        supervisor_kill(&group->members[peer].supervisor);
    while (group->supervised_count > 0)
        serve(group, now_ns, -1);
    kill_and_reap(group);
    read_last_reports(group, now_ns);
}

static void warn_of_reports(struct peer_group *group)
{
    struct scenario *scenario = group->experiment->scenario;
    bool buffered = false, off_rate = false;
    for (uint32_t peer = 1; peer <= group->plan->count; peer++) {
        const struct member *member = &group->members[peer];
        const struct report_timing *timing = &member->reports.timing;
        report_reader_warn(&member->reports);
        uint64_t lost =
            member->report_socket < 0 ? 0 : datagram_socket_drops(member->report_socket);
        if (lost > 0)
            warnings_add(&scenario->warnings,
                         "peer %u sent reports faster than they could be read, and %" PRIu64
                         " datagrams were lost; put several lines in each, or print them",
                         peer, lost);
        buffered = buffered || report_timing_doubt_buffer(timing, scenario, peer);
        off_rate = buffered || off_rate || report_timing_doubt_rate(timing, scenario, peer);
    }
}

static void note_lost_output(struct peer_group *group, uint32_t peer, int problem)
{
    char *message =
        text_format("could not store all that peer %u printed: %s", peer, strerror(problem));
    run_logs_note_cut(group->experiment->logs, message);
    free(message);
}

bool peer_group_conclude(struct peer_group *group, bool interrupted, struct error *error)
{
    warn_of_reports(group);
    experiment_conclude(group->experiment, interrupted);
    run_reports_conclude(&group->reports);
    bool whole = true;
    for (uint32_t peer = 1; peer <= group->plan->count; peer++) {
        struct member *member = &group->members[peer];
        struct supervisor_report *report = &member->supervisor.report;
        peer_verdict_carry(report, &member->earlier);
        report_reader_conclude(&member->reports);
        peer_verdict_add(group->experiment, peer, group->plan->commands[peer - 1], member->folder,
                         report);
        if (whole && group->plan->reference && report->exited &&
            report->wait_status == W_EXITCODE(EXIT_UNSUPPORTED, 0))
            whole = fail_with(error, EXIT_UNSUPPORTED,
                              "peer %u ran short of memory or descriptors; see %s/%s", peer,
                              member->folder, peer_output_name(true));
        if (report->log_errno)
            note_lost_output(group, peer, report->log_errno);
    }
    return whole;
}
