/* Frames that leave the hub in one call, with alike datagrams joined. */
#ifndef LAGBENCH_DRIVERS_NAMESPACES_SEND_BATCH_H
#define LAGBENCH_DRIVERS_NAMESPACES_SEND_BATCH_H

#include <linux/if_ether.h>
#include <linux/if_packet.h>

#include "bench/core/time.h"
#include "bench/drivers/namespaces/gso_frame.h"

enum { BATCH_DEPARTURES = 32, BATCH_FRAMES = 2 * GSO_DATAGRAMS };

struct hub_departure {
    struct sockaddr_ll target;
    struct gso_frame gso;
    int64_t left_ns; /* by wall_clock_ns; TIME_NEVER until the kernel has taken it */
};

/* Starts zeroed. */
struct send_batch {
    unsigned departure_count, frame_count;
    struct hub_departure departures[BATCH_DEPARTURES];
    int64_t due_ns[BATCH_FRAMES];
    uint8_t space[BATCH_FRAMES * ETH_FRAME_LEN]; /* the GSO frames, end to end */
};

/* Copies a frame of at most ETH_FRAME_LEN bytes. True if the batch is now full. */
bool send_batch_add(struct send_batch *batch, int port, int64_t due_ns, const uint8_t *frame,
                    size_t size, bool may_join);
/* Through a packet socket that takes a virtio header. Sets each `left_ns`. */
void send_batch_send(struct send_batch *batch, int fd);
void send_batch_clear(struct send_batch *batch);

/* One frame, outside any batch. */
void send_frame_alone(int fd, int port, const uint8_t *frame, size_t size);

#endif
