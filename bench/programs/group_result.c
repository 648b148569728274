/* A group's part of the result. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "bench/os/endpoint.h"
#include "bench/programs/exit_status.h"
#include "bench/programs/group_state.h"
#include "bench/programs/output.h"

static void warn_of_reports(struct peer_group *group)
{
    struct scenario *scenario = group->experiment->scenario;
    bool buffered = false, off_rate = false;
    for (uint32_t peer = 1; peer <= group->plan->count; peer++) {
        const struct group_member *member = &group->members[peer];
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
        struct group_member *member = &group->members[peer];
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
