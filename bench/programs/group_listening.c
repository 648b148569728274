/* Hears a group's supervisors, and its peers' reports. */
#include <netinet/in.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/os/process.h"
#include "bench/programs/group_state.h"
#include "bench/programs/output.h"

enum { DATAGRAMS_AT_ONCE = 64, DATAGRAM_BUFFER_BYTES = 4 << 20 };

/* A shell that was killed leaves the terminal in its own mode. */
void group_reclaim_terminal(const struct peer_group *group)
{
    terminal_claim();
    tcsetattr(STDIN_FILENO, TCSANOW, &group->terminal_mode);
}

void group_watch(struct peer_group *group, int fd, uint32_t peer, enum group_source source)
{
    struct epoll_event event = { .events = EPOLLIN, .data.u32 = SOURCES * peer + source };
    epoll_ctl(group->epoll, EPOLL_CTL_ADD, fd, &event);
}

void group_unwatch(struct peer_group *group, int *fd)
{
    if (*fd >= 0)
        epoll_ctl(group->epoll, EPOLL_CTL_DEL, *fd, NULL);
    descriptor_close(fd);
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
        group_unwatch(group, fd);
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
    group_watch(group, fd, peer, SOURCE_DATAGRAMS);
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

void group_read_reports(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    peer_group_read_tics(group, peer, now_ns);
    read_datagrams(group, peer, now_ns, LIMIT_REPORTS_PER_SECOND);
}

static void note_exit(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    if (peer == group->plan->interactive)
        group_reclaim_terminal(group);
    group_read_reports(group, peer, now_ns);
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
    struct group_member *member = &group->members[peer];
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

void group_serve(struct peer_group *group, int64_t now_ns, int timeout_ms)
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
    group_serve(group, now_ns, 0);
}

void peer_group_await_exit(struct peer_group *group, uint32_t peer, int64_t now_ns)
{
    while (group->members[peer].supervised && !peer_group_exited(group, peer))
        hear_supervisor(group, peer, now_ns);
}
