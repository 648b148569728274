#include "bench/drivers/namespaces/outside.h"

#include <inttypes.h>
#include <libslirp.h>
#include <linux/if_ether.h>
#include <linux/sock_diag.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/fragments.h"
#include "bench/core/memory.h"
#include "bench/drivers/namespaces/links.h"
#include "bench/drivers/namespaces/neighbour.h"
#include "bench/os/shared_library.h"
#include "bench/os/wall_clock.h"

/* clang-format off */
#define LIBSLIRP_CALLS(CALL) \
    CALL(slirp_cleanup) CALL(slirp_input) CALL(slirp_new) CALL(slirp_pollfds_fill) \
    CALL(slirp_pollfds_poll)
/* clang-format on */

static struct {
    LIBSLIRP_CALLS(LIBRARY_CALL_MEMBER)
} libslirp;

/* libslirp neither cuts nor joins IPv6 fragments, so it is given whole packets, of its most. */
enum { SLIRP_MTU = 65521, RECEIVE_BUFFER_BYTES = 4 << 20, ECHO_REQUEST6 = 128 };

struct outside {
    struct scenario *scenario;
    const struct interface *gateway;
    Slirp *slirp;
    struct waiter *filling;
    const struct waiter *polled;
    bool has_waiting_frames; /* for a neighbour's address that has since been given */
    struct reassembler reassembler;
    uint32_t packets_cut;
    uint64_t overflows; /* of the host's sockets */
};

static const struct {
    int slirp;
    short poll;
} event_names[] = {
    { SLIRP_POLL_IN, POLLIN },   { SLIRP_POLL_OUT, POLLOUT }, { SLIRP_POLL_PRI, POLLPRI },
    { SLIRP_POLL_ERR, POLLERR }, { SLIRP_POLL_HUP, POLLHUP },
};

static void send_frame(void *context, const uint8_t *bytes, size_t size)
{
    const struct outside *outside = context;
    uint8_t frame[ETH_FRAME_LEN];
    memcpy(frame, bytes, size);
    address_mac(OUTSIDE_GATEWAY, 0, frame + ETH_ALEN);
    network_send(outside->scenario->network, events_now(outside->scenario->events),
                 outside->gateway, frame, size, NO_TICS);
}

static ssize_t send_to_peer(const void *bytes, size_t size, void *context)
{
    struct outside *outside = context;
    uint8_t answer[NEIGHBOUR_ANSWER_BYTES];
    size_t answer_size = neighbour_answer(answer, bytes, size);
    if (answer_size > 0) {
        libslirp.slirp_input(outside->slirp, answer, (int)answer_size);
        outside->has_waiting_frames = true;
    } else if (size >= ETH_HLEN) {
        fragments_cut(bytes, size, &outside->packets_cut, send_frame, outside);
    }
    return (ssize_t)size;
}

static int64_t read_clock(void *context)
{
    (void)context;
    return wall_clock_ns();
}

/* Its only timer sends router advertisements, and peers have their routes already. */
static void *make_idle_timer(SlirpTimerCb fire, void *fire_context, void *context)
{
    (void)fire, (void)fire_context;
    return context;
}

static void ignore_timer_change(void *timer, int64_t due_ms, void *context)
{
    (void)timer, (void)due_ms, (void)context;
}

static void ignore_timer(void *timer, void *context)
{
    (void)timer, (void)context;
}

static void ignore_message(const char *message, void *context)
{
    (void)message, (void)context;
}

static bool is_datagram_socket(int fd)
{
    int type = 0;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type }) == 0 &&
           type == SOCK_DGRAM;
}

/* A server's burst must wait there, since libslirp reads one datagram at a time. */
static void widen_socket(int fd, void *context)
{
    (void)context;
    if (is_datagram_socket(fd))
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ RECEIVE_BUFFER_BYTES }, sizeof(int));
}

static void count_overflows(int fd, void *context)
{
    uint32_t counts[SK_MEMINFO_VARS] = { 0 };
    if (is_datagram_socket(fd))
        getsockopt(fd, SOL_SOCKET, SO_MEMINFO, counts, &(socklen_t){ sizeof counts });
    ((struct outside *)context)->overflows += counts[SK_MEMINFO_DROPS];
}

static int no_events(int index, void *context)
{
    (void)index, (void)context;
    return 0;
}

static void ignore_wake_up(void *context)
{
    (void)context;
}

struct outside *outside_open(struct scenario *scenario, struct error *error)
{
    if (!LIBRARY_LOAD(SLIRP_SONAME, LIBSLIRP_CALLS, &libslirp, error))
        return NULL;
    static const SlirpCb callbacks = {
        .send_packet = send_to_peer,
        .guest_error = ignore_message,
        .clock_get_ns = read_clock,
        .timer_new = make_idle_timer,
        .timer_free = ignore_timer,
        .timer_mod = ignore_timer_change,
        .register_poll_fd = widen_socket,
        .unregister_poll_fd = count_overflows,
        .notify = ignore_wake_up,
    };
    SlirpConfig config = { .version = 1,
                           .in_enabled = true,
                           .in6_enabled = true,
                           .vprefix_len = 64,
                           .if_mtu = SLIRP_MTU,
                           .if_mru = ETHERNET_MTU };
    address_ipv4(OUTSIDE_GATEWAY, 0, (uint8_t *)&config.vhost);
    address_ipv4(OUTSIDE_RESOLVER, 0, (uint8_t *)&config.vnameserver);
    config.vnetmask.s_addr = htonl(IN_CLASSC_NET);
    config.vnetwork.s_addr = config.vhost.s_addr & config.vnetmask.s_addr;
    address_ipv6(OUTSIDE_GATEWAY, 0, config.vhost6.s6_addr);
    address_ipv6(OUTSIDE_RESOLVER, 0, config.vnameserver6.s6_addr);
    memcpy(&config.vprefix_addr6, &config.vhost6, config.vprefix_len / 8U);

    struct interface *gateway = network_attach(scenario->network, OUTSIDE_GATEWAY, NULL);
    gateway->deaf = true;
    struct outside *outside = allocate(1, sizeof *outside);
    *outside = (struct outside){ .scenario = scenario, .gateway = gateway };
    outside->slirp = libslirp.slirp_new(&config, &callbacks, outside);
    if (outside->slirp) {
        /* This sets its clock. A socket opened before would expire at the first poll. */
        libslirp.slirp_pollfds_poll(outside->slirp, 0, no_events, NULL);
        return outside;
    }
    free(outside);
    error_set(error, EXIT_UNSUPPORTED, "--outside: libslirp would not start");
    return NULL;
}

void outside_close(struct outside *outside)
{
    if (!outside)
        return;
    libslirp.slirp_cleanup(outside->slirp);
    if (outside->overflows > 0)
        warnings_add(&outside->scenario->warnings,
                     "--outside: %" PRIu64 " datagrams came faster than lagbench could take them "
                     "in, and are in no figure. Raise the sysctl net.core.rmem_max",
                     outside->overflows);
    reassembler_release(&outside->reassembler);
    free(outside);
}

/* NULL if libslirp will carry it. */
static const char *why_not_carried(const uint8_t *frame, size_t size)
{
    struct ip_view view;
    uint32_t peer, subnet;
    if (!frame_parse(frame, size, &view))
        return NULL;
    if (view.version == 6 && size > ETH_HLEN + SLIRP_MTU)
        return "an IPv6 packet of over 65,521 bytes";
    if (view.protocol == PROTOCOL_ICMP6)
        return view.transport && view.transport[0] == ECHO_REQUEST6 &&
                       !address_parse_ip(6, view.target, &peer, &subnet)
                   ? "an IPv6 ping beyond this machine"
                   : NULL;
    return view.protocol == PROTOCOL_UDP || view.protocol == PROTOCOL_TCP ||
                   view.protocol == PROTOCOL_ICMP
               ? NULL
               : "a protocol other than UDP, TCP and ping";
}

void outside_take(struct outside *outside, const uint8_t *frame, size_t size)
{
    frame =
        fragments_join(&outside->reassembler, events_now(outside->scenario->events), frame, &size);
    const char *refused = frame ? why_not_carried(frame, size) : NULL;
    if (refused)
        warnings_add(&outside->scenario->warnings,
                     "--outside cannot carry %s: it was lost at the gateway, though it counts as "
                     "delivered",
                     refused);
    else if (frame)
        libslirp.slirp_input(outside->slirp, frame, (int)size);
}

static int watch_socket(int fd, int slirp_events, void *context)
{
    struct outside *outside = context;
    int events = 0;
    for (size_t i = 0; i < COUNT_OF(event_names); i++)
        events |= slirp_events & event_names[i].slirp ? event_names[i].poll : 0;
    return (int)waiter_watch(outside->filling, fd, (short)events);
}

/* libslirp may ask about a socket that it opened after the wait, with any index. */
static int events_of_socket(int index, void *context)
{
    const struct waiter *waiter = ((const struct outside *)context)->polled;
    int events = (size_t)index < waiter->count ? waiter_events(waiter, (size_t)index) : 0;
    int slirp_events = 0;
    for (size_t i = 0; i < COUNT_OF(event_names); i++)
        slirp_events |= events & event_names[i].poll ? event_names[i].slirp : 0;
    return slirp_events;
}

void outside_watch(struct outside *outside, struct waiter *waiter)
{
    uint32_t timeout_ms = UINT32_MAX;
    outside->filling = waiter;
    libslirp.slirp_pollfds_fill(outside->slirp, &timeout_ms, watch_socket, outside);
    waiter_limit(waiter, outside->has_waiting_frames ? 0 : timeout_ms * NS_PER_MS);
    outside->has_waiting_frames = false;
}

void outside_serve(struct outside *outside, const struct waiter *waiter)
{
    outside->polled = waiter;
    libslirp.slirp_pollfds_poll(outside->slirp, 0, events_of_socket, outside);
}
