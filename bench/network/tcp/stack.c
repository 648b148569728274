/* One host's connections: making, finding and freeing them. */
#include <stdlib.h>

#include "bench/network/tcp/connection.h"

enum { FIRST_SEND_BUFFER = 16384 };

struct tcp_stack *tcp_stack_new(const struct tcp_stack_setup *setup)
{
    struct tcp_stack *stack = allocate(1, sizeof *stack);
    stack->setup = *setup;
    stack->tick_phase_ns = random_time(&stack->setup.random, NS_PER_S);
    return stack;
}

void connection_free(struct tcp_connection *connection)
{
    struct tcp_stack *stack = connection->stack;
    size_t index = stack->count - 1;
    while (stack->connections[index] != connection)
        index--;
    stack->connections[index] = stack->connections[--stack->count];
    timer_cancel(stack->setup.events, &connection->send_timer);
    timer_cancel(stack->setup.events, &connection->ack_timer);
    timer_cancel(stack->setup.events, &connection->idle_timer);
    free(connection->out.bytes.bytes);
    free(connection->out.segments);
    free(connection->in.bytes.bytes);
    free(connection->in.ranges);
    free(connection);
}

void tcp_stack_free(struct tcp_stack *stack)
{
    if (!stack)
        return;
    for (size_t i = stack->count; i-- > 0;)
        connection_free(stack->connections[i]);
    free(stack->connections);
    free(stack);
}

int64_t tcp_stack_next_ns(const struct tcp_stack *stack)
{
    int64_t next_ns = TIME_NEVER;
    for (size_t i = 0; i < stack->count; i++) {
        const struct tcp_connection *connection = stack->connections[i];
        next_ns = time_min(next_ns, timer_due_ns(&connection->send_timer));
        next_ns = time_min(next_ns, timer_due_ns(&connection->ack_timer));
        next_ns = time_min(next_ns, timer_due_ns(&connection->idle_timer));
    }
    return next_ns;
}

static struct tcp_connection *find(const struct tcp_stack *stack, const struct udp_ends *ends)
{
    size_t size = ends->version == 4 ? 4 : 16;
    for (size_t i = 0; i < stack->count; i++) {
        const struct udp_ends *own = &stack->connections[i]->ends;
        if (own->source_port == ends->source_port && own->target_port == ends->target_port &&
            own->version == ends->version && memcmp(own->source, ends->source, size) == 0 &&
            memcmp(own->target, ends->target, size) == 0 &&
            stack->connections[i]->phase != PHASE_CLOSED)
            return stack->connections[i];
    }
    return NULL;
}

static struct tcp_connection *add(struct tcp_stack *stack, int64_t now_ns,
                                  const struct udp_ends *ends, const struct tcp_options *options)
{
    uint64_t luck = random_next(&stack->setup.random);
    struct tcp_connection *connection = allocate(1, sizeof *connection);
    *connection = (struct tcp_connection){
        .stack = stack,
        .ends = *ends,
        .options = *options,
        .sack = true,
        .stamps = true,
        .scales = true,
        .stamp_offset = (uint32_t)(luck >> 32),
        .out = { .initial = (uint32_t)luck,
                 .next = 1,
                 .written = 1,
                 .fin = NO_POSITION,
                 .buffer = FIRST_SEND_BUFFER },
        .rtt = { .timeout_ns = NS_PER_S },
        .recovery = { .reorder_steps = 1 },
        .send_timer = { .fire = send_timer_fired, .context = connection },
        .ack_timer = { .fire = ack_timer_fired, .context = connection },
        .idle_timer = { .fire = idle_timer_fired, .context = connection },
        .stalled_ns = now_ns,
        .last_heard_ns = now_ns,
        .last_challenge_ns = now_ns - NS_PER_S,
    };
    connection->out.mss = output_own_mss(connection);
    cubic_start(&connection->cubic);
    receiver_start(connection);
    stack->connections = grow(stack->connections, &stack->capacity, stack->count + 1,
                              sizeof(struct tcp_connection *));
    stack->connections[stack->count++] = connection;
    return connection;
}

static void open_handshake(struct tcp_connection *connection, int64_t now_ns)
{
    output_syn(connection, now_ns);
    timers_wait(connection, now_ns, WAIT_TIMEOUT, connection->rtt.timeout_ns);
}

struct tcp_connection *tcp_connect(struct tcp_stack *stack, int64_t now_ns,
                                   const struct udp_ends *ends, const struct tcp_options *options)
{
    struct tcp_connection *old = find(stack, ends);
    if (old && old->phase != PHASE_TIME_WAIT)
        return NULL;
    if (old)
        connection_finish(old, now_ns, 0);
    struct tcp_connection *connection = add(stack, now_ns, ends, options);
    open_handshake(connection, now_ns);
    return connection;
}

void stack_refuse(struct tcp_stack *stack, int64_t now_ns, const struct tcp_segment *segment)
{
    if (segment->flags & SEGMENT_RST)
        return;
    struct tcp_segment reset = { .ends = segment_ends_reversed(&segment->ends),
                                 .flags = SEGMENT_RST };
    if (segment->flags & SEGMENT_ACK) {
        reset.sequence = segment->acknowledged;
    } else {
        reset.flags |= SEGMENT_ACK;
        reset.acknowledged = segment->sequence + (uint32_t)segment_length(segment);
    }
    stack->setup.send(stack->setup.context, now_ns, &reset);
}

static bool is_first_syn(const struct tcp_segment *segment)
{
    return (segment->flags & (SEGMENT_SYN | SEGMENT_ACK | SEGMENT_RST | SEGMENT_FIN)) ==
           SEGMENT_SYN;
}

static void take_stranger(struct tcp_stack *stack, int64_t now_ns, const struct udp_ends *ends,
                          const struct tcp_segment *segment)
{
    struct tcp_options options = { 0 };
    enum tcp_admission admission = SYN_REFUSED;
    if (is_first_syn(segment) && stack->setup.admit)
        admission = stack->setup.admit(stack->setup.context, ends, &options);
    if (admission == SYN_REFUSED)
        stack_refuse(stack, now_ns, segment);
    if (admission != SYN_ADMITTED)
        return;
    struct tcp_connection *connection = add(stack, now_ns, ends, &options);
    connection->passive = true;
    connection->phase = PHASE_SYN_RECEIVED;
    input_take_syn(connection, segment);
    open_handshake(connection, now_ns);
}

void tcp_stack_receive(struct tcp_stack *stack, int64_t now_ns, const struct tcp_segment *segment)
{
    struct udp_ends ends = segment_ends_reversed(&segment->ends);
    struct tcp_connection *connection = find(stack, &ends);
    if (connection && connection->phase == PHASE_TIME_WAIT && is_first_syn(segment) &&
        segment->sequence != connection->in.initial) {
        connection_finish(connection, now_ns, 0);
        connection = NULL;
    }
    if (!connection) {
        take_stranger(stack, now_ns, &ends, segment);
        return;
    }
    input_take(connection, now_ns, segment);
    connection_report(connection, now_ns);
}

void connection_finish(struct tcp_connection *connection, int64_t now_ns, int error)
{
    /* Nobody has heard of an admitted connection before its handshake is over. */
    connection->released |= connection->passive && !connection->established;
    connection->phase = PHASE_CLOSED;
    connection->error = error;
    connection->has_news = true;
    timers_wait(connection, now_ns, WAIT_NOTHING, 0);
    timer_cancel(connection->stack->setup.events, &connection->ack_timer);
    timers_watch_idle(connection, now_ns);
}

void connection_report(struct tcp_connection *connection, int64_t now_ns)
{
    const struct tcp_stack_setup *setup = &connection->stack->setup;
    bool tells = connection->has_news && !connection->released;
    connection->has_news = false;
    if (tells)
        setup->changed(setup->context, now_ns, connection);
}
