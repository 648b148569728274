/* What the files of a peer group share. */
#ifndef LAGBENCH_PROGRAMS_GROUP_STATE_H
#define LAGBENCH_PROGRAMS_GROUP_STATE_H

#include <termios.h>

#include "bench/programs/capture.h"
#include "bench/programs/group.h"
#include "bench/programs/report_reader.h"
#include "bench/programs/supervisor.h"

/* An epoll event's data is the peer's number times SOURCES, plus one of these. */
enum group_source { SOURCE_SUPERVISOR, SOURCE_TICS, SOURCE_DATAGRAMS, SOURCES };

struct group_member {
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
    struct group_member *members; /* by peer number */
    struct run_reports reports;
    int epoll;
    uint32_t supervised_count;
    bool terminated;
    bool broken; /* a reference peer has failed */
    int64_t realtime_origin_ns;
    struct termios terminal_mode;
};

void group_watch(struct peer_group *group, int fd, uint32_t peer, enum group_source source);
/* Closes it too. */
void group_unwatch(struct peer_group *group, int *fd);
/* Waits that long for supervisors and reports, and takes what they have. -1 waits for ever. */
void group_serve(struct peer_group *group, int64_t now_ns, int timeout_ms);
/* All that waits in the peer's pipe and socket, but with an end even in a flood. */
void group_read_reports(struct peer_group *group, uint32_t peer, int64_t now_ns);
void group_reclaim_terminal(const struct peer_group *group);

#endif
