#include "bench/drivers/live/hub.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "bench/core/memory.h"
#include "bench/drivers/peers/process.h"

enum {
    SLOT_BYTES = 2048, /* a full frame and the kernel's header */
    SOURCE_OFFSET = TPACKET_ALIGN((int)sizeof(struct tpacket2_hdr)),
    SLOT_COUNT = 8192,
    BLOCK_BYTES = 65536,
    RING_BYTES = SLOT_BYTES * SLOT_COUNT,
    BATCH_FRAMES = 32,
};

struct hub {
    struct emulator *emulator;
    int fd;
    uint8_t *ring;
    size_t next_slot;

    unsigned batched;
    int64_t due_ns[BATCH_FRAMES];
    struct mmsghdr messages[BATCH_FRAMES];
    struct sockaddr_ll targets[BATCH_FRAMES];
    struct iovec parts[BATCH_FRAMES];
    uint8_t frames[BATCH_FRAMES][ETH_FRAME_LEN];
};

static bool set_option(const struct hub *hub, int name, int value)
{
    return setsockopt(hub->fd, SOL_PACKET, name, &value, sizeof value) == 0;
}

static bool map_ring(struct hub *hub)
{
    struct tpacket_req layout = { .tp_block_size = BLOCK_BYTES,
                                  .tp_block_nr = RING_BYTES / BLOCK_BYTES,
                                  .tp_frame_size = SLOT_BYTES,
                                  .tp_frame_nr = SLOT_COUNT };
    if (!set_option(hub, PACKET_VERSION, TPACKET_V2) ||
        setsockopt(hub->fd, SOL_PACKET, PACKET_RX_RING, &layout, sizeof layout) < 0)
        return false;
    void *ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, hub->fd, 0);
    if (ring == MAP_FAILED)
        return false;
    hub->ring = ring;
    madvise(ring, RING_BYTES, MADV_DONTFORK);
    return true;
}

struct hub *hub_open(const struct namespaces *namespaces, struct emulator *emulator,
                     struct error *error)
{
    struct hub *hub = allocate(1, sizeof *hub);
    hub->emulator = emulator;
    for (size_t i = 0; i < BATCH_FRAMES; i++) {
        hub->targets[i].sll_family = AF_PACKET;
        hub->parts[i].iov_base = hub->frames[i];
        hub->messages[i].msg_hdr = (struct msghdr){ .msg_name = &hub->targets[i],
                                                    .msg_namelen = sizeof hub->targets[i],
                                                    .msg_iov = &hub->parts[i],
                                                    .msg_iovlen = 1 };
    }
    hub->fd = namespaces_socket(namespaces, NAMESPACE_HUB, AF_PACKET, SOCK_RAW);
    struct sockaddr_ll every_port = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL) };
    /* Bypassing the queueing layer also keeps our own frames out of the ring. */
    if (hub->fd >= 0 && set_option(hub, PACKET_QDISC_BYPASS, 1) && map_ring(hub) &&
        bind(hub->fd, (struct sockaddr *)&every_port, sizeof every_port) == 0)
        return hub;
    error_set(error, EXIT_UNSUPPORTED,
              "cannot open a packet socket: %s. `lagbench run --no-namespaces` and `lagbench "
              "proxy` need none.",
              strerror(errno));
    hub_close(hub);
    return NULL;
}

void hub_close(struct hub *hub)
{
    if (!hub)
        return;
    if (hub->ring)
        munmap(hub->ring, RING_BYTES);
    descriptor_close(&hub->fd);
    free(hub);
}

int hub_fd(const struct hub *hub)
{
    return hub->fd;
}

static struct tpacket2_hdr *next_header(const struct hub *hub)
{
    return (void *)(hub->ring + hub->next_slot * SLOT_BYTES);
}

bool hub_peek(struct hub *hub, struct hub_frame *frame)
{
    const struct tpacket2_hdr *header = next_header(hub);
    if (!(__atomic_load_n(&header->tp_status, __ATOMIC_ACQUIRE) & TP_STATUS_USER))
        return false;
    const uint8_t *slot = (const uint8_t *)header;
    const struct sockaddr_ll *source = (const void *)(slot + SOURCE_OFFSET);
    *frame = (struct hub_frame){ .port = source->sll_ifindex,
                                 .stamp = { header->tp_sec, header->tp_nsec },
                                 .bytes = slot + header->tp_mac,
                                 .size = header->tp_snaplen };
    return true;
}

void hub_consume(struct hub *hub)
{
    __atomic_store_n(&next_header(hub)->tp_status, TP_STATUS_KERNEL, __ATOMIC_RELEASE);
    hub->next_slot = (hub->next_slot + 1) % SLOT_COUNT;
}

uint64_t hub_overflow(struct hub *hub)
{
    struct tpacket_stats counts = { 0 };
    socklen_t size = sizeof counts;
    getsockopt(hub->fd, SOL_PACKET, PACKET_STATISTICS, &counts, &size);
    return counts.tp_drops;
}

void hub_send(struct hub *hub, int port, int64_t due_ns, const uint8_t *frame, size_t size)
{
    if (size > ETH_FRAME_LEN) { /* a script has grown it past the MTU */
        hub->emulator->unsent++;
        return;
    }
    unsigned i = hub->batched++;
    hub->due_ns[i] = due_ns;
    hub->targets[i].sll_ifindex = port;
    hub->parts[i].iov_len = size;
    memcpy(hub->frames[i], frame, size);
    if (hub->batched == BATCH_FRAMES)
        hub_flush(hub);
}

void hub_flush(struct hub *hub)
{
    for (unsigned next = 0; next < hub->batched;) {
        int64_t before_ns = emulator_now(hub->emulator);
        int sent = sendmmsg(hub->fd, hub->messages + next, hub->batched - next, MSG_DONTWAIT);
        if (sent <= 0) {
            hub->emulator->unsent++;
            next++;
            continue;
        }
        /* Each frame waits for those before it in the batch. */
        int64_t each_ns = sent > 1 ? (emulator_now(hub->emulator) - before_ns) / sent : 0;
        for (int i = 0; i < sent; i++)
            emulator_note_send(hub->emulator, hub->due_ns[next++], before_ns + i * each_ns);
    }
    hub->batched = 0;
}
