/* Frames from and to every port of the hub: one mapped ring in, batches out. */
#ifndef LAGBENCH_DRIVERS_NAMESPACES_HUB_H
#define LAGBENCH_DRIVERS_NAMESPACES_HUB_H

#include "bench/drivers/namespaces/namespaces.h"
#include "bench/run/emulator.h"

struct hub;

struct hub_frame {
    int port;
    struct timespec stamp;
    const uint8_t *bytes;
    size_t size;
};

/* Sends are noted in `emulator`. NULL on error. */
struct hub *hub_open(const struct namespaces *namespaces, struct emulator *emulator,
                     struct error *error);
void hub_close(struct hub *hub);
int hub_fd(const struct hub *hub);

/* The oldest frame, which stays valid until it is consumed. False if there is none. */
bool hub_peek(struct hub *hub, struct hub_frame *frame);
void hub_consume(struct hub *hub);
/* Frames that found the ring full, since the last call. */
uint64_t hub_overflow(struct hub *hub);

/* Copies its frame into the batch, which leaves when it is full or flushed. */
void hub_send(struct hub *hub, int port, int64_t due_ns, const struct packet *packet);
/* When it returns, every frame has left or been counted as unsent. */
void hub_flush(struct hub *hub);
/* Sends a frame of lagbench's own at once. It is in no figure. */
void hub_answer(struct hub *hub, int port, const uint8_t *frame, size_t size);

#endif
