#include "bench/drivers/namespaces/send_batch.h"

#include <sys/socket.h>

#include "bench/core/memory.h"
#include "bench/os/wall_clock.h"

struct message_parts {
    struct virtio_net_hdr cutting;
    struct iovec vector[2];
};

static void begin(struct hub_departure *departure, int port, uint8_t *space, const uint8_t *frame,
                  size_t size, bool may_join)
{
    departure->target = (struct sockaddr_ll){ .sll_family = AF_PACKET, .sll_ifindex = port };
    departure->left_ns = TIME_NEVER;
    gso_frame_begin(&departure->gso, space, frame, size, may_join);
}

bool send_batch_add(struct send_batch *batch, int port, int64_t due_ns, const uint8_t *frame,
                    size_t size, bool may_join)
{
    struct hub_departure *next = &batch->departures[batch->departure_count];
    struct hub_departure *last = batch->departure_count > 0 ? next - 1 : NULL;
    if (!last || !may_join || last->target.sll_ifindex != port ||
        !gso_frame_join(&last->gso, frame, size)) {
        begin(next, port, last ? last->gso.frame + last->gso.size : batch->space, frame, size,
              may_join);
        batch->departure_count++;
    }
    batch->due_ns[batch->frame_count++] = due_ns;
    return batch->departure_count == BATCH_DEPARTURES || batch->frame_count == BATCH_FRAMES;
}

static struct msghdr message_of(struct hub_departure *departure, struct message_parts *parts)
{
    parts->cutting = gso_frame_finish(&departure->gso);
    parts->vector[0] = (struct iovec){ &parts->cutting, sizeof parts->cutting };
    parts->vector[1] = (struct iovec){ departure->gso.frame, departure->gso.size };
    return (struct msghdr){ .msg_name = &departure->target,
                            .msg_namelen = sizeof departure->target,
                            .msg_iov = parts->vector,
                            .msg_iovlen = COUNT_OF(parts->vector) };
}

void send_batch_send(struct send_batch *batch, int fd)
{
    struct mmsghdr messages[BATCH_DEPARTURES];
    struct message_parts parts[BATCH_DEPARTURES];
    for (unsigned i = 0; i < batch->departure_count; i++)
        messages[i].msg_hdr = message_of(&batch->departures[i], &parts[i]);

    for (unsigned next = 0; next < batch->departure_count;) {
        int64_t before_ns = wall_clock_ns();
        int sent = sendmmsg(fd, messages + next, batch->departure_count - next, MSG_DONTWAIT);
        if (sent <= 0)
            next++;
        /* Each waits for those before it in the batch. */
        int64_t each_ns = sent > 1 ? (wall_clock_ns() - before_ns) / sent : 0;
        for (int i = 0; i < sent; i++)
            batch->departures[next++].left_ns = before_ns + i * each_ns;
    }
}

void send_batch_clear(struct send_batch *batch)
{
    batch->departure_count = batch->frame_count = 0;
}

void send_frame_alone(int fd, int port, const uint8_t *frame, size_t size)
{
    uint8_t space[ETH_FRAME_LEN];
    struct hub_departure departure;
    struct message_parts parts;
    begin(&departure, port, space, frame, size, false);
    struct msghdr message = message_of(&departure, &parts);
    sendmsg(fd, &message, MSG_DONTWAIT);
}
