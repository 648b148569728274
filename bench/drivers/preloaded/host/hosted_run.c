#include "bench/drivers/preloaded/host/hosted_run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bench/drivers/preloaded/host/addresses.h"
#include "bench/drivers/preloaded/host/monitor.h"
#include "bench/drivers/preloaded/host/udp_layer.h"
#include "bench/os/interrupt.h"

enum { MOST_WAITING_BYTES = 4 << 20 };

static struct scenario *scenario_of(const struct hosted_run *run)
{
    return run->experiment->scenario;
}

static void take_entry(void *context, struct peer_state *state, const struct journal_entry *entry)
{
    struct hosted_run *run = context;
    if (!run->peers[state->peer - 1].started)
        return;
    if (entry->kind == ENTRY_REPORT) {
        entry_queue_push(&run->peers[state->peer - 1].reports, *entry, entry_bytes(entry));
        if (run->ended)
            hosted_run_report(run, state->peer);
        return;
    }
    bool is_call = entry->kind == ENTRY_STREAM_CALL;
    if (!is_call)
        recording_add(run->recording, state->peer, *entry, entry_bytes(entry));
    if ((is_call || entry_is_send(entry)) && !run->ended)
        entry_queue_push(&run->peers[state->peer - 1].sends, *entry, entry_bytes(entry));
}

int64_t hosted_run_not_before(const struct hosted_run *run, uint32_t peer, int64_t at_ns)
{
    const struct scheduler *scheduler = &host_peer(&run->host, peer)->scheduler;
    bool has_run = run->options->virtual_time && scheduler->rounds > 0;
    return has_run ? time_max(at_ns, scheduler->now_ns) : at_ns;
}

void hosted_run_tell(struct hosted_run *run, uint32_t peer, struct journal_entry entry,
                     const void *bytes)
{
    entry.at_ns = hosted_run_not_before(run, peer, entry.at_ns);
    entry_queue_push(&run->peers[peer - 1].arrivals, entry, bytes);
    if (run->host.shared->pace != PACE_TURNS)
        hosted_run_deliver_waiting(run, peer);
}

void hosted_peer_deliver(struct hosted_peer *hosted, enum entry_kind kind, const void *bytes,
                         size_t size)
{
    struct hosted_run *run = hosted->run;
    int64_t at_ns = run->origin_ns + events_now(scenario_of(run)->events);
    if (!hosted->started)
        return;
    if (kind == ENTRY_DELIVERY &&
        hosted->arrivals.end - hosted->arrivals.start > MOST_WAITING_BYTES)
        run->overflows++;
    else
        hosted_run_tell(run, hosted->number, entry_of(kind, at_ns, 0, size), bytes);
}

static void tell_of_stream(void *hosted, const void *news, size_t size)
{
    hosted_peer_deliver(hosted, ENTRY_STREAM_NEWS, news, size);
}

void hosted_peer_send_frame(void *context, uint32_t interface, const uint8_t *frame, size_t size)
{
    const struct hosted_peer *sender = context;
    const struct scenario *scenario = scenario_of(sender->run);
    const struct interface *from = network_interface(scenario->network, sender->number, interface);
    if (from)
        peer_group_send(sender->run->group, events_now(scenario->events), from, frame, size);
}

static void open_peer(struct hosted_run *run, uint32_t peer)
{
    struct hosted_peer *hosted = &run->peers[peer - 1];
    struct random random = random_stream(scenario_of(run)->seed, "tcp");
    hosted->run = run;
    hosted->number = peer;
    hosted->tcp = tcp_layer_new(&(struct tcp_layer_setup){ .state = host_peer(&run->host, peer),
                                                           .events = scenario_of(run)->events,
                                                           .random = random_branch(&random, peer),
                                                           .context = hosted,
                                                           .send = hosted_peer_send_frame,
                                                           .tell = tell_of_stream });
}

void hosted_run_find_subnets(const struct hosted_run *run, uint32_t peer,
                             unsigned subnets[LIMIT_INTERFACES])
{
    for (uint32_t i = 0; i < LIMIT_INTERFACES; i++) {
        const struct interface *interface = network_interface(scenario_of(run)->network, peer, i);
        subnets[i] = interface ? interface->subnets : 0;
    }
}

void hosted_run_readdress(struct hosted_run *run, uint32_t peer, int64_t at_ns)
{
    uint8_t bytes[ADDRESSES_MOST_BYTES];
    size_t size = addresses_write(bytes, scenario_of(run)->network, peer, run->plan->count);
    hosted_run_tell(run, peer, entry_of(ENTRY_ADDRESSES, at_ns, 0, size), bytes);
}

/* The others are told too, since the mover's name may stand for another address. */
static void note_move(void *context, int64_t now_ns, const struct interface *interface)
{
    (void)interface;
    struct hosted_run *run = context;
    run->has_moves = true;
    for (uint32_t peer = 1; peer <= run->plan->count; peer++)
        if (run->peers[peer - 1].started)
            hosted_run_readdress(run, peer, run->origin_ns + now_ns);
}

/* The time since a machine started is offset too, as far as it can be. */
static void set_clock(struct hosted_run *run, uint32_t peer)
{
    const struct scenario *scenario = scenario_of(run);
    const struct shared_state *shared = run->host.shared;
    struct program_clock own = { 0 };
    if (!scenario->topology && shared->pace != PACE_FREE)
        own = *(const struct program_clock *)settings_for_peer(scenario->game, &program_clock_table,
                                                               peer);
    host_peer(&run->host, peer)->clock =
        (struct peer_clock){ time_max(shared->monotonic_ns + own.offset_ns, NS_PER_S),
                             shared->realtime_ns + own.offset_ns, own.drift };
}

static enum pace pace_of(const struct preload_options *options)
{
    if (options->virtual_time)
        return PACE_VIRTUAL;
    return options->journal ? PACE_TURNS : PACE_FREE;
}

bool hosted_run_open(struct hosted_run *run, struct error *error)
{
    const struct preload_options *options = run->options;
    struct scenario *scenario = scenario_of(run);
    struct host_setup setup = { .pace = pace_of(options),
                                .peer_count = run->plan->count,
                                .seed = scenario->seed,
                                .warnings = &scenario->warnings,
                                .take = take_entry,
                                .context = run,
                                .watchdog_ns = options->watchdog_ns };
    run->peers = allocate(setup.peer_count, sizeof *run->peers);
    if (!host_open(&run->host, &setup, error) ||
        !(run->group = peer_group_new(run->experiment, run->plan, error)))
        return false;
    network_watch_interfaces(scenario->network, note_move, run);
    run->host.shared->recording = options->journal;
    if (options->journal)
        run->recording = recording_attach(run->experiment->recorder, setup.peer_count);

    for (uint32_t peer = 1; peer <= setup.peer_count; peer++) {
        unsigned subnets[LIMIT_INTERFACES];
        hosted_run_find_subnets(run, peer, subnets);
        host_give_addresses(&run->host, peer, subnets);
        open_peer(run, peer);
        set_clock(run, peer);
        if (!hosted_start_hooks.prepare(run, peer, error))
            return false;
    }
    return true;
}

void hosted_run_close(struct hosted_run *run)
{
    peer_group_free(run->group);
    recording_close(run->recording);
    host_close(&run->host);
    for (uint32_t i = 0; i < run->plan->count; i++) {
        free(run->peers[i].sends.bytes);
        free(run->peers[i].arrivals.bytes);
        free(run->peers[i].reports.bytes);
        ip_layer_release(&run->peers[i].ip);
        tcp_layer_free(run->peers[i].tcp);
    }
    free(run->peers);
    histogram_release(&run->lateness);
    free(run->datagram.data);
}

void hosted_run_start(struct hosted_run *run, int64_t at_ns)
{
    run->starts = (struct start_order){ .experiment = run->experiment,
                                        .plan = run->plan,
                                        .group = run->group,
                                        .hooks = &hosted_start_hooks,
                                        .context = run,
                                        .clock_stands = run->options->virtual_time };
    start_order_begin(&run->starts, at_ns);
}

void hosted_run_start_scenario(struct hosted_run *run, int64_t at_ns)
{
    const struct shared_state *shared = run->host.shared;
    run->origin_ns = run->starts.origin_ns = at_ns;
    peer_group_set_origin(run->group, shared->monotonic_ns + at_ns, shared->realtime_ns + at_ns);
    recording_set_origin(run->recording, at_ns);
}

void hosted_run_deliver_waiting(struct hosted_run *run, uint32_t peer)
{
    struct peer_state *state = host_peer(&run->host, peer);
    struct entry_queue *arrivals = &run->peers[peer - 1].arrivals;
    if (run->recording)
        host_take(&run->host, state);
    for (const struct journal_entry *arrival; (arrival = entry_queue_pop(arrivals));) {
        struct journal_entry entry = *arrival;
        entry.tag = entry.at_ns == state->scheduler.now_ns ? state->scheduler.rounds : 0;
        recording_add(run->recording, peer, entry, entry_bytes(arrival));
        if (!host_deliver(&run->host, state, arrival))
            udp_layer_refuse(&run->peers[peer - 1], arrival);
    }
}

/* With no time step there should be none; if there were, it must show. */
static void note_lateness(struct hosted_run *run, uint32_t from, uint32_t to, int64_t now_ns)
{
    int64_t due_ns = run->origin_ns + now_ns;
    int64_t late_ns = hosted_run_not_before(run, to, due_ns) - due_ns;
    if (late_ns > 0 || run->options->time_step_ns > 0)
        histogram_add(&run->lateness, late_ns);
    if (late_ns > 0)
        recorder_late(run->experiment->recorder,
                      &(struct packet_record){ .from = from, .to = to, .at_ns = now_ns }, late_ns);
}

void hosted_run_receive(void *context, int64_t now_ns, const struct interface *to,
                        const struct packet *packet)
{
    struct hosted_run *run = context;
    if (to->peer > run->plan->count)
        return;
    note_lateness(run, packet->from_peer, to->peer, now_ns);
    peer_group_capture(run->group, to->peer, now_ns, packet->frame, packet->size);
    /* A real host's checksums would turn a corrupted packet away too. */
    struct hosted_peer *hosted = &run->peers[to->peer - 1];
    if (!packet->corrupted && !tcp_layer_receive(hosted->tcp, packet->frame, packet->size))
        udp_layer_receive(hosted, to->index, packet);
}

void hosted_run_send(struct hosted_run *run, uint32_t peer, const struct journal_entry *send)
{
    struct hosted_peer *hosted = &run->peers[peer - 1];
    if (send->kind == ENTRY_SEND)
        udp_layer_send(hosted, send);
    else
        tcp_layer_take(hosted->tcp, send);
}

void hosted_run_note_closed(struct hosted_run *run, uint32_t peer)
{
    int64_t at_ns = run->origin_ns + events_now(scenario_of(run)->events);
    struct stream_call call = { .kind = CALL_CLOSE };
    while ((call.id = pipes_take_closed(&run->host.pipes, peer)) != 0) {
        /* All that the socket did comes first. */
        host_take(&run->host, host_peer(&run->host, peer));
        entry_queue_push(&run->peers[peer - 1].sends,
                         entry_of(ENTRY_STREAM_CALL, at_ns, 0, sizeof call), &call);
    }
}

void hosted_run_report(struct hosted_run *run, uint32_t peer)
{
    struct entry_queue *reports = &run->peers[peer - 1].reports;
    for (const struct journal_entry *entry; (entry = entry_queue_pop(reports));)
        peer_group_report(run->group, peer, host_report_of(entry),
                          events_now(scenario_of(run)->events));
}

static void warn_of_overflow(struct hosted_run *run)
{
    uint64_t count = run->overflows + run->host.deliveries.overflows;
    if (count > 0)
        warnings_add(&scenario_of(run)->warnings,
                     "%" PRIu64 " datagrams crossed the network but found their socket's buffer "
                     "full: a peer was not reading",
                     count);
    if (run->host.deliveries.shortfalls > 0)
        warnings_add(&scenario_of(run)->warnings,
                     "%" PRIu64 " datagrams were lost because this machine keeps socket buffers "
                     "smaller than a peer asked for; raise net.core.wmem_max to 8388608",
                     run->host.deliveries.shortfalls);
}

static void report_lateness(const struct hosted_run *run)
{
    json_t *emulator = json_object_get(run->experiment->findings.result, "emulator");
    json_object_set_new(emulator, "lateness_us", histogram_json(&run->lateness, NS_PER_US));
    if (run->options->time_step_ns > 0)
        json_object_set_new(emulator, "time_step_ms",
                            json_real(time_to_ms(run->options->time_step_ns)));
}

bool hosted_run_conclude(struct hosted_run *run, struct error *error)
{
    struct host *host = &run->host;
    struct scenario *scenario = scenario_of(run);
    int64_t now_ns = events_now(scenario->events);
    bool interrupted = interrupt_requested();
    monitor_peers(host);
    warn_of_overflow(run);
    if (host->refusal.status || scenario->failure.status) {
        *error = host->refusal.status ? host->refusal : scenario->failure;
        return false;
    }

    for (uint32_t peer = 1; peer <= run->plan->count; peer++) {
        hosted_run_report(run, peer);
        scheduler_block_signals(&host_peer(host, peer)->scheduler);
    }
    peer_group_terminate(run->group, now_ns);
    struct error cut;
    for (uint32_t peer = 1; peer <= run->plan->count; peer++)
        if (!recording_end(run->recording, peer, run->origin_ns + now_ns,
                           peer_group_exited(run->group, peer), &cut))
            run_logs_note_cut(run->experiment->logs, cut.message);
    run->ended = true;
    run->experiment->hung = host->hung;
    struct error stall = host->stall;
    host->stall = (struct error){ 0 };
    monitor_wind_down(host);
    peer_group_stop(run->group, now_ns, host->shared->pace == PACE_FREE ? NS_PER_S : 0);
    for (uint32_t peer = 1; peer <= run->plan->count; peer++)
        host_take(host, host_peer(host, peer));
    bool whole = peer_group_conclude(run->group, interrupted, error);
    if (run->options->virtual_time)
        report_lateness(run);
    if (stall.status)
        experiment_add_failure(run->experiment, "%s", stall.message);
    return whole;
}

bool preload_run(struct experiment *experiment, const struct peer_plan *plan,
                 const struct preload_options *options, struct error *error)
{
    struct hosted_run run = { .experiment = experiment, .plan = plan, .options = options };
    bool played = hosted_run_open(&run, error) &&
                  (options->virtual_time ? play_in_virtual_time : play_on_real_clock)(&run, error);
    hosted_run_close(&run);
    return played;
}
