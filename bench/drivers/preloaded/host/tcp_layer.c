#include "bench/drivers/preloaded/host/tcp_layer.h"

#include <errno.h>
#include <stdlib.h>

#include "bench/core/hash_map.h"
#include "bench/drivers/preloaded/host/entry_queue.h"
#include "bench/drivers/preloaded/host/hosted_stream.h"
#include "bench/drivers/preloaded/host/stream_pipes.h"

/*
 * A real round trip is a little longer than the network's. Without this, an ACK would beat a
 * message that is written a whole round trip later, which Nagle's algorithm would then hold back.
 */
#define HANDLING_NS NS_PER_US

enum { LOOPBACK_MTU = 65536 };

struct tcp_layer {
    struct tcp_layer_setup setup;
    struct tcp_stack *stack;
    struct hosted_stream *streams;
    struct stream_call marked; /* the last call of a socket with a TOS or TTL of its own, if any */
    struct entry_queue incoming; /* segments, each with its payload, and when each is due */
    struct timer incoming_timer;
    struct text joining, leaving; /* the entries on their way into and out of that queue */
};

static int64_t present_ns(const struct tcp_layer *layer)
{
    return events_now(layer->setup.events);
}

static bool stays_at_home(const struct tcp_layer *layer, const uint8_t target[16])
{
    return sockets_is_local(&layer->setup.state->sockets, target);
}

static void let_in(struct tcp_layer *layer, int64_t due_ns, const struct tcp_segment *segment)
{
    layer->joining.length = 0;
    text_add_bytes(&layer->joining, segment, sizeof *segment);
    if (segment->size > 0)
        text_add_bytes(&layer->joining, segment->payload, segment->size);
    entry_queue_push(&layer->incoming, entry_of(ENTRY_DELIVERY, due_ns, 0, layer->joining.length),
                     layer->joining.data);
    if (!timer_is_set(&layer->incoming_timer))
        timer_set(layer->setup.events, &layer->incoming_timer, due_ns);
}

static void handle_incoming(void *context, int64_t now_ns)
{
    struct tcp_layer *layer = context;
    const struct journal_entry *entry;
    while ((entry = entry_queue_peek(&layer->incoming)) && entry->at_ns <= now_ns) {
        /* An answer on loopback joins the queue, which may move it. */
        struct tcp_segment segment;
        layer->leaving.length = 0;
        text_add_bytes(&layer->leaving, entry_bytes(entry), entry->size);
        entry_queue_pop(&layer->incoming);
        memcpy(&segment, layer->leaving.data, sizeof segment);
        segment.payload = (const uint8_t *)layer->leaving.data + sizeof segment;
        tcp_stack_receive(layer->stack, now_ns, &segment);
    }
    timer_set(layer->setup.events, &layer->incoming_timer, entry ? entry->at_ns : TIME_NEVER);
}

/* 0 if it does not listen there; higher the more exactly it is bound. */
static uint64_t fit(const struct hosted_stream *stream, const struct socket_end *local)
{
    const struct socket_end *bound = &stream->socket.ends.source;
    if (stream->connection || memcmp(bound->port, local->port, sizeof local->port) != 0)
        return 0;
    if (!address_is_any(bound->address))
        return address_same(bound->address, local->address) ? 3 : 0;
    if (address_is_ipv4(bound->address) == address_is_ipv4(local->address))
        return 2;
    return address_is_ipv4(local->address) && !stream->socket.only_ipv6;
}

/* Those that share a port get a share each of the clients, by their addresses. */
static struct hosted_stream *listener_for(const struct tcp_layer *layer,
                                          const struct datagram_ends *ends)
{
    struct hosted_stream *best = NULL;
    uint64_t best_rank = 0;
    for (struct hosted_stream *stream = layer->streams; stream; stream = stream->next) {
        uint64_t rank = fit(stream, &ends->source) << 32;
        if (rank > 0)
            rank |= hash_bytes(stream->socket.id, (const uint8_t *)ends, sizeof *ends) >> 32;
        if (rank > best_rank) {
            best = stream;
            best_rank = rank;
        }
    }
    return best;
}

/* A connection has no socket yet while it sends its SYN, or waits at a listener. */
static const struct stream_call *socket_with(const struct tcp_layer *layer,
                                             const struct datagram_ends *ends)
{
    for (const struct hosted_stream *stream = layer->streams; stream; stream = stream->next) {
        if (stream->socket.id && memcmp(&stream->socket.ends, ends, sizeof *ends) == 0)
            return &stream->socket;
    }
    if (memcmp(&layer->marked.ends, ends, sizeof *ends) == 0)
        return &layer->marked;
    const struct hosted_stream *listener = listener_for(layer, ends);
    return listener ? &listener->socket : NULL;
}

static void mark(const struct tcp_layer *layer, const struct datagram_ends *ends, uint8_t *frame,
                 size_t size)
{
    const struct stream_call *socket = layer->marked.id ? socket_with(layer, ends) : NULL;
    bool ipv6 = !address_is_ipv4(ends->target.address);
    if (socket)
        ip_layer_mark(frame, size,
                      &(struct datagram_head){ .traffic_class = socket->traffic_class[ipv6],
                                               .hops = socket->hops[ipv6] ? socket->hops[ipv6]
                                                                          : DEFAULT_HOPS });
}

static void send_segment(void *context, int64_t now_ns, const struct tcp_segment *segment)
{
    struct tcp_layer *layer = context;
    struct datagram_ends ends = ip_layer_socket_ends(&segment->ends);
    struct tcp_segment routed = *segment;
    uint8_t frame[LIMIT_FRAME_BYTES];
    uint32_t interface;
    /* A peer that has moved cannot send from the address that it had. */
    if (!stays_at_home(layer, ends.source.address))
        return;
    if (stays_at_home(layer, ends.target.address)) {
        let_in(layer, now_ns, segment);
    } else if (ip_layer_route(layer->setup.state, &ends, &routed.ends, &interface)) {
        size_t size = segment_build(frame, &routed);
        mark(layer, &ends, frame, size);
        layer->setup.send(layer->setup.context, interface, frame, size);
    }
}

static struct tcp_options options_towards(const struct tcp_layer *layer, struct tcp_options options,
                                          const struct datagram_ends *ends)
{
    options.mtu = stays_at_home(layer, ends->target.address) ? LOOPBACK_MTU : 0;
    return options;
}

static enum tcp_admission admit(void *context, const struct udp_ends *wire,
                                struct tcp_options *options)
{
    struct datagram_ends ends = ip_layer_socket_ends(wire);
    const struct hosted_stream *listener = listener_for(context, &ends);
    if (!listener)
        return SYN_REFUSED;
    *options = options_towards(context, listener->socket.options, &ends);
    return listener->waiting > listener->backlog ? SYN_IGNORED : SYN_ADMITTED;
}

static struct hosted_stream *add(struct tcp_layer *layer, const struct stream_call *socket,
                                 struct tcp_connection *connection)
{
    struct hosted_stream *stream = allocate(1, sizeof *stream);
    *stream = (struct hosted_stream){ layer->streams, *socket, .connection = connection };
    if (connection)
        tcp_set_owner(connection, stream);
    return layer->streams = stream;
}

static void forget(struct tcp_layer *layer, struct hosted_stream *stream)
{
    struct hosted_stream **link = &layer->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    free(stream->pieces.bytes);
    free(stream);
}

static void tell_over(const struct tcp_layer *layer, uint32_t id, int error)
{
    struct stream_status status = { .flags = STREAM_OVER, .error = error, .id = id };
    layer->setup.tell(layer->setup.context, &status, sizeof status);
}

static void tell(struct tcp_layer *layer, struct hosted_stream *stream)
{
    if (stream->socket.id == 0 || hosted_stream_tell(stream, &layer->setup))
        return;
    tcp_consume(stream->connection, present_ns(layer), SIZE_MAX);
    tcp_close(stream->connection, present_ns(layer));
    forget(layer, stream);
}

static void offer(struct tcp_layer *layer, struct tcp_connection *connection,
                  const struct udp_ends *wire)
{
    struct {
        struct stream_status status;
        struct datagram_ends ends;
    } news = { .ends = ip_layer_socket_ends(wire) };
    struct hosted_stream *listener = listener_for(layer, &news.ends);
    if (!listener || (listener->waiting + 1) * pipe_cost(sizeof news.ends) > PIPE_BUDGET) {
        tcp_abort(connection, present_ns(layer));
        return;
    }
    listener->waiting++;
    news.status.id = listener->socket.id;
    add(layer, &(struct stream_call){ .ends = news.ends }, connection)->listener = news.status.id;
    layer->setup.tell(layer->setup.context, &news, sizeof news.status + sizeof news.ends);
}

static void changed(void *context, int64_t now_ns, struct tcp_connection *connection)
{
    (void)now_ns;
    struct tcp_status status = tcp_status(connection);
    if (status.owner)
        tell(context, status.owner);
    else
        offer(context, connection, &status.ends);
}

struct tcp_layer *tcp_layer_new(const struct tcp_layer_setup *setup)
{
    struct tcp_layer *layer = allocate(1, sizeof *layer);
    layer->setup = *setup;
    layer->incoming_timer = (struct timer){ .fire = handle_incoming, .context = layer };
    layer->stack = tcp_stack_new(&(struct tcp_stack_setup){ setup->events, setup->random, layer,
                                                            send_segment, admit, changed });
    return layer;
}

void tcp_layer_free(struct tcp_layer *layer)
{
    if (!layer)
        return;
    while (layer->streams)
        forget(layer, layer->streams);
    timer_cancel(layer->setup.events, &layer->incoming_timer);
    tcp_stack_free(layer->stack);
    free(layer->incoming.bytes);
    free(layer->joining.data);
    free(layer->leaving.data);
    free(layer);
}

int64_t tcp_layer_next_ns(const struct tcp_layer *layer)
{
    return time_min(timer_due_ns(&layer->incoming_timer), tcp_stack_next_ns(layer->stack));
}

static struct hosted_stream *find_by_id(const struct tcp_layer *layer, uint32_t id)
{
    struct hosted_stream *stream = layer->streams;
    while (stream && stream->socket.id != id)
        stream = stream->next;
    return stream;
}

static struct hosted_stream *find_by_ends(const struct tcp_layer *layer, const void *ends,
                                          bool accepted)
{
    struct hosted_stream *stream = layer->streams;
    while (stream && (!stream->connection || (stream->socket.id != 0) != accepted ||
                      memcmp(&stream->socket.ends, ends, sizeof stream->socket.ends) != 0))
        stream = stream->next;
    return stream;
}

static void take_connect(struct tcp_layer *layer, const struct stream_call *call)
{
    struct udp_ends wire = ip_layer_wire_ends(&call->ends);
    struct tcp_options options = options_towards(layer, call->options, &call->ends);
    struct tcp_connection *connection =
        tcp_connect(layer->stack, present_ns(layer), &wire, &options);
    if (connection)
        add(layer, call, connection)->blocked = true;
    else
        tell_over(layer, call->id, EADDRNOTAVAIL);
}

static void take_accept(struct tcp_layer *layer, const struct stream_call *call)
{
    struct hosted_stream *stream = find_by_ends(layer, &call->ends, false);
    if (!stream) {
        tell_over(layer, call->id, ECONNRESET);
        return;
    }
    find_by_id(layer, stream->listener)->waiting--;
    stream->listener = 0;
    stream->socket = *call;
    stream->blocked = true;
    tell(layer, stream);
}

static void take_listeners_call(struct tcp_layer *layer, struct hosted_stream *listener,
                                const struct stream_call *call)
{
    if (call->kind == CALL_LISTEN)
        listener->backlog = call->count;
    if (call->kind != CALL_SHUTDOWN && call->kind != CALL_CLOSE)
        return;
    for (struct hosted_stream *stream = layer->streams, *next; stream; stream = next) {
        next = stream->next;
        if (stream->listener == call->id) {
            tcp_abort(stream->connection, present_ns(layer));
            forget(layer, stream);
        }
    }
    if (call->kind == CALL_SHUTDOWN)
        tell_over(layer, call->id, 0);
    forget(layer, listener);
}

static void take_connections_call(struct tcp_layer *layer, struct hosted_stream *stream,
                                  const struct stream_call *call)
{
    struct tcp_connection *connection = stream->connection;
    int64_t now_ns = present_ns(layer);
    if (call->kind == CALL_OPTIONS) {
        tcp_set_options(connection, now_ns, &call->options);
        tell(layer, stream);
    } else if (call->kind == CALL_QUICK_ACK) {
        tcp_set_quick_ack(connection, now_ns, call->count != 0);
    } else if (call->kind == CALL_READ) {
        hosted_stream_read(stream, now_ns, call->count);
        if (tcp_status(connection).readable > stream->piped)
            tell(layer, stream);
    } else if (call->kind == CALL_BLOCKED) {
        stream->blocked = true;
        tell(layer, stream);
    } else if (call->kind == CALL_SHUTDOWN) {
        stream->shut_for_writing = true;
        stream->shut_for_reading = call->count != 0;
        tcp_shutdown(connection, now_ns);
        tell(layer, stream);
    } else if (call->kind == CALL_CLOSE) {
        (stream->socket.resets_on_close ? tcp_abort : tcp_close)(connection, now_ns);
        forget(layer, stream);
    }
}

static void take_call(struct tcp_layer *layer, const struct stream_call *call)
{
    struct hosted_stream *stream = find_by_id(layer, call->id);
    if (call->traffic_class[0] || call->traffic_class[1] || call->hops[0] || call->hops[1])
        layer->marked = *call;
    if (!stream && call->kind == CALL_CONNECT)
        take_connect(layer, call);
    else if (!stream && call->kind == CALL_ACCEPT)
        take_accept(layer, call);
    else if (!stream && call->kind == CALL_LISTEN)
        stream = add(layer, call, NULL);
    if (!stream)
        return;
    if (call->kind == CALL_OPTIONS)
        stream->socket = *call;
    (stream->connection ? take_connections_call : take_listeners_call)(layer, stream, call);
}

void tcp_layer_take(struct tcp_layer *layer, const struct journal_entry *entry)
{
    enum { ENDS = sizeof(struct datagram_ends) };
    const uint8_t *bytes = entry_bytes(entry);
    if (entry->kind == ENTRY_STREAM_CALL && entry->size == sizeof(struct stream_call)) {
        struct stream_call call;
        memcpy(&call, bytes, sizeof call);
        if (is_stream_id(call.id))
            take_call(layer, &call);
    } else if (entry->kind == ENTRY_STREAM_WRITE && entry->size >= ENDS) {
        const struct hosted_stream *stream = find_by_ends(layer, bytes, true);
        if (stream)
            tcp_write(stream->connection, present_ns(layer), bytes + ENDS,
                      entry->size - (size_t)ENDS, SEND_HAS_MORE(entry->tag));
    }
}

bool tcp_layer_receive(struct tcp_layer *layer, const uint8_t *frame, size_t size)
{
    struct tcp_segment segment;
    if (!segment_parse(frame, size, &segment))
        return false;
    struct datagram_ends ends = ip_layer_socket_ends(&segment.ends);
    if (sockets_own_address(&layer->setup.state->sockets, ends.target.address))
        let_in(layer, present_ns(layer) + HANDLING_NS, &segment);
    return true;
}
