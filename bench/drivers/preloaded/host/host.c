#include "bench/drivers/preloaded/host/host.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "bench/drivers/preloaded/host/addresses.h"
#include "bench/drivers/preloaded/host/confine.h"
#include "bench/drivers/preloaded/host/netlink.h"
#include "bench/drivers/preloaded/shared/kernel.h"
#include "bench/os/process.h"
#include "bench/os/wall_clock.h"

#define LIBRARY_NAME "liblagbench-preload.so"

/* In virtual time a run starts within the year after this, on a machine that is up an hour. */
#define VIRTUAL_EPOCH_S INT64_C(1735689600) /* 2025-01-01 */
#define VIRTUAL_UPTIME_NS (3600 * NS_PER_S)

enum { SECONDS_PER_YEAR = 365 * 24 * 3600 };

static bool find_library(char path[PATH_MAX], struct error *error)
{
    char *found = process_find_library(LIBRARY_NAME);
    if (found) {
        snprintf(path, PATH_MAX, "%s", found);
        free(found);
        return true;
    }
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        return fail_with(error, EXIT_UNSUPPORTED, "/proc/self/exe: %s; mount /proc",
                         strerror(errno));
    *strrchr(folder, '/') = '\0';
    return fail_with(error, EXIT_UNSUPPORTED,
                     LIBRARY_NAME " is neither in %s nor in %s/../lib/lagbench; `make` builds it, "
                                  "and it must go wherever lagbench is copied",
                     folder, folder);
}

bool host_is_possible(struct error *error)
{
    char path[PATH_MAX];
    return find_library(path, error);
}

static bool name_library(struct host *host, struct error *error)
{
    char *path = host->shared->library;
    if (!find_library(path, error))
        return false;
    /* LD_PRELOAD has no way to quote these. */
    if (strpbrk(path, " :$")) {
        host->library_fd = open(path, O_RDONLY | O_CLOEXEC);
        snprintf(path, PATH_MAX, "/proc/%d/fd/%d", getpid(), host->library_fd);
    }
    return true;
}

static void set_clocks(struct shared_state *shared, uint64_t seed)
{
    if (shared->pace == PACE_VIRTUAL) {
        struct random date = random_stream(seed, "date");
        shared->monotonic_ns = VIRTUAL_UPTIME_NS;
        shared->realtime_ns = (VIRTUAL_EPOCH_S + random_below(&date, SECONDS_PER_YEAR)) * NS_PER_S;
        return;
    }
    struct timespec real;
    clock_gettime(CLOCK_REALTIME, &real);
    shared->monotonic_ns = wall_clock_ns();
    shared->realtime_ns = real.tv_sec * NS_PER_S + real.tv_nsec;
}

static bool share_memory(struct host *host, struct error *error)
{
    const struct host_setup *setup = &host->setup;
    size_t size = sizeof(struct shared_state) + setup->peer_count * sizeof(struct peer_state);
    host->shared_fd = memfd_create("lagbench", MFD_CLOEXEC);
    struct shared_state *shared = MAP_FAILED;
    if (host->shared_fd >= 0 && ftruncate(host->shared_fd, (off_t)size) == 0)
        shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, host->shared_fd, 0);
    if (shared == MAP_FAILED)
        return fail_with(error, EXIT_UNSUPPORTED, "cannot share memory with the peers: %s",
                         strerror(errno));

    host->shared = shared;
    shared->version = SHARED_VERSION;
    shared->peer_count = setup->peer_count;
    shared->size = size;
    shared->pace = setup->pace;
    shared->driver_pid = getpid();
    snprintf(shared->socket_name, sizeof shared->socket_name, "lagbench-%d-%" PRIx64, getpid(),
             (uint64_t)wall_clock_ns());
    set_clocks(shared, setup->seed);
    turn_expect_nothing(shared);
    for (uint32_t peer = 1; peer <= setup->peer_count; peer++) {
        host_peer(host, peer)->peer = peer;
        host_give_addresses(host, peer, (unsigned[LIMIT_INTERFACES]){ 1 });
    }
    return true;
}

bool host_open(struct host *host, const struct host_setup *setup, struct error *error)
{
    *host = (struct host){ .setup = *setup,
                           .shared_fd = -1,
                           .library_fd = -1,
                           .watches = allocate(setup->peer_count, sizeof *host->watches),
                           .taken = allocate(RING_BYTES, 1) };
    confine_warn(setup->pace != PACE_FREE, setup->warnings);
    if (setup->pace == PACE_VIRTUAL)
        cpu_claim(&host->core);
    return share_memory(host, error) && name_library(host, error) &&
           deliveries_open(&host->deliveries, host->shared, error) &&
           pipes_open(&host->pipes, host->shared, error);
}

void host_close(struct host *host)
{
    if (!host->taken)
        return;
    cpu_release(&host->core);
    deliveries_close(&host->deliveries);
    pipes_close(&host->pipes);
    network_files_remove(&host->files);
    if (host->shared)
        munmap(host->shared, host->shared->size);
    descriptor_close(&host->shared_fd);
    descriptor_close(&host->library_fd);
    free(host->watches);
    free(host->taken);
}

void host_give_addresses(struct host *host, uint32_t peer, const unsigned subnets[LIMIT_INTERFACES])
{
    struct peer_state *state = host_peer(host, peer);
    state->sockets.address_count = 0;
    for (uint32_t interface = 0; interface < LIMIT_INTERFACES; interface++) {
        for (uint32_t subnet = 0; subnet < LIMIT_INTERFACES; subnet++) {
            if (!(subnets[interface] >> subnet & 1) ||
                state->sockets.address_count == LIMIT_INTERFACES)
                continue;
            struct peer_address *own = &state->sockets.addresses[state->sockets.address_count++];
            uint8_t ipv4[4];
            *own = (struct peer_address){ .interface = interface, .subnet = subnet };
            address_ipv4(peer, subnet, ipv4);
            address_map_ipv4(own->ipv4, ipv4);
            address_ipv6(peer, subnet, own->ipv6);
            address_mac(peer, interface == 0 ? 0 : subnet, own->mac);
        }
    }
    addresses_give_public_names(state, host->shared->peer_count);
}

static void suspend(struct host *host, struct peer_state *state, const struct journal_entry *entry)
{
    memcpy(&state->scheduler.resumes_ns, entry_bytes(entry), sizeof state->scheduler.resumes_ns);
    turn_announce(host->shared, state);
}

static void change_addresses(struct host *host, struct peer_state *state,
                             const struct journal_entry *entry)
{
    struct interface_tables before;
    uint32_t changes = state->sockets.address_changes;
    interface_tables_fill(&state->sockets, &before);
    addresses_apply(state, entry_bytes(entry), entry->size);
    if (state->sockets.address_changes != changes &&
        netlink_announce(&host->deliveries, state, &before))
        deliveries_wake(host->shared, state, entry->at_ns);
}

bool host_deliver(struct host *host, struct peer_state *state, const struct journal_entry *entry)
{
    if (entry->kind == ENTRY_DELIVERY)
        return deliveries_make(&host->deliveries, state, entry->at_ns, entry_bytes(entry),
                               entry->size);
    if (entry->kind == ENTRY_ADDRESSES)
        change_addresses(host, state, entry);
    else if (entry->kind == ENTRY_SUSPENSION)
        suspend(host, state, entry);
    else
        pipes_deliver(&host->pipes, state, entry->at_ns, entry_bytes(entry), entry->size);
    return true;
}

bool host_enter(void *context, uint32_t peer, struct error *error)
{
    const struct host *host = context;
    const struct shared_state *shared = host->shared;
    const char *others = getenv("LD_PRELOAD");
    putenv(
        text_format("LD_PRELOAD=%s%s%s", shared->library, others ? ":" : "", others ? others : ""));
    putenv(text_format(SHARED_VARIABLE_FORMAT, shared->driver_pid, host->shared_fd, peer, 0U));

    /* Without the library the peer would run on this machine's own network. */
    char *path = text_format("/proc/%d/fd/%d", shared->driver_pid, host->shared_fd);
    bool reachable = access(path, R_OK | W_OK) == 0 ||
                     fail_with(error, EXIT_UNSUPPORTED,
                               "%s: %s; peers need /proc to reach lagbench", path, strerror(errno));
    free(path);
    confine_process(shared->pace != PACE_FREE);
    return reachable;
}

void host_admit(struct host *host, uint32_t peer, pid_t pid, int64_t at_ns)
{
    struct peer_state *state = host_peer(host, peer);
    if (host->shared->pace == PACE_FREE)
        return;
    state->scheduler.now_ns = at_ns;
    struct task *task = scheduler_add_task(&state->scheduler);
    task->pid = task->tid = pid;
    turn_announce(host->shared, state);
}

void host_forget(struct host *host, uint32_t peer)
{
    struct peer_state *state = host_peer(host, peer);
    int64_t now_ns = state->scheduler.now_ns;
    memset(&state->scheduler, 0, sizeof state->scheduler);
    memset(&state->processes, 0, sizeof state->processes);
    memset(&state->streams, 0, sizeof state->streams);
    state->sockets.count = 0;
    state->scheduler.now_ns = now_ns;
    state->lock = 0;
    state->outbox.ring_taken = state->outbox.ring_written;
    host->watches[peer - 1] = (struct turn_watch){ 0 };
    host->shared->due_ns[peer - 1] = TIME_NEVER;
}

/* The peer is running, and waits for this. */
static void answer(struct host *host, struct peer_state *state, const struct journal_entry *entry)
{
    const struct driver_request *request = (const void *)entry_bytes(entry);
    deliveries_accept(&host->deliveries);
    if (entry->size < sizeof *request || request->slot >= LIMIT_PEER_SOCKETS)
        return;
    if (request->kind == REQUEST_NETLINK)
        netlink_answer(&host->deliveries, state, request->slot, (const void *)(request + 1),
                       entry->size - sizeof *request, host->setup.warnings);
    else if (request->kind == REQUEST_MARKER)
        deliveries_mark(&host->deliveries, state, request->slot);
    else
        network_files_write(&host->files, host->shared, state, host->setup.warnings);
}

void host_take(struct host *host, struct peer_state *state)
{
    uint32_t start = state->outbox.ring_taken;
    size_t size = state->outbox.ring_written - start, offset = start % RING_BYTES;
    if (size == 0 || size > RING_BYTES)
        return;
    size_t first = size < RING_BYTES - offset ? size : RING_BYTES - offset;
    memcpy(host->taken, state->outbox.ring + offset, first);
    memcpy(host->taken + first, state->outbox.ring, size - first);
    state->outbox.ring_taken = start + (uint32_t)size;

    bool answered = false;
    for (size_t at = 0; size - at >= sizeof(struct journal_entry);) {
        const struct journal_entry *entry = (const void *)(host->taken + at);
        at += entry_span(entry->size);
        if (at > size || entry->size > ENTRY_MOST_BYTES ||
            (entry_is_send(entry) && entry->size < entry_head_size(entry->kind)))
            break;
        answered |= entry->kind == ENTRY_REQUEST;
        if (entry->kind == ENTRY_REQUEST)
            answer(host, state, entry);
        else
            host->setup.take(host->setup.context, state, entry);
    }
    state->outbox.ring_answered = start + (uint32_t)size;
    if (answered)
        kernel_wake(&state->outbox.ring_answered);
}

struct report_piece host_report_of(const struct journal_entry *entry)
{
    return (struct report_piece){ (enum report_route)(entry->tag % ROUTE_COUNT),
                                  (const char *)entry_bytes(entry), entry->size };
}
