#include "bench/drivers/namespaces/hub.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "bench/core/memory.h"
#include "bench/drivers/namespaces/links.h"
#include "bench/drivers/namespaces/offloads.h"
#include "bench/drivers/namespaces/send_helper.h"
#include "bench/os/process.h"

enum {
    /* A full frame and the kernel's header. Slots a power of two apart would share cache sets. */
    SLOT_BYTES = 1600,
    CACHE_LINE_BYTES = 64,
    SMALL_SLOT_BYTES = 3 * CACHE_LINE_BYTES, /* as much of it as a game's packet fills */
    PREFETCH_SLOTS = 4,
    SOURCE_OFFSET = TPACKET_ALIGN((int)sizeof(struct tpacket2_hdr)),
    BLOCK_BYTES = 65536,
    BLOCK_SLOTS = BLOCK_BYTES / SLOT_BYTES,
    BLOCK_COUNT = 8192 / BLOCK_SLOTS + 1,
    SLOT_COUNT = BLOCK_SLOTS * BLOCK_COUNT,
    RING_BYTES = BLOCK_BYTES * BLOCK_COUNT,
    /* Handing a batch over delays it, so that is only for an emulator with this many to catch up.
     */
    BEHIND_FRAMES = 512,
};

struct hub {
    struct emulator *emulator;
    int in, out;
    uint8_t *ring;
    size_t next_slot;

    bool uses_gso;
    struct send_batch *batch; /* being filled: `own`, or one of the helper's */
    struct send_batch own;
    struct send_helper *helper; /* NULL until it is first needed */
    bool helper_tried;
    size_t frames_since_flush;
};

static bool set_option(int fd, int name, int value)
{
    return setsockopt(fd, SOL_PACKET, name, &value, sizeof value) == 0;
}

static bool map_ring(struct hub *hub)
{
    struct tpacket_req layout = { .tp_block_size = BLOCK_BYTES,
                                  .tp_block_nr = BLOCK_COUNT,
                                  .tp_frame_size = SLOT_BYTES,
                                  .tp_frame_nr = SLOT_COUNT };
    if (!set_option(hub->in, PACKET_VERSION, TPACKET_V2) ||
        setsockopt(hub->in, SOL_PACKET, PACKET_RX_RING, &layout, sizeof layout) < 0)
        return false;
    void *ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, hub->in, 0);
    if (ring == MAP_FAILED)
        return false;
    hub->ring = ring;
    madvise(ring, RING_BYTES, MADV_DONTFORK);
    return true;
}

/* With a GSO frame for nobody, which peer 1 discards. */
static bool kernel_takes_gso(struct hub *hub)
{
    uint8_t frame[UDP4_HEADER_BYTES + 1];
    size_t size = frame_build_plain_udp(frame, 0, 1, LIMIT_PEERS, 1, (const uint8_t *)"", 1);
    for (int i = 0; i < 2; i++)
        send_batch_add(&hub->own, hub_port_of(&(struct interface){ .peer = 1 }), 0, frame, size,
                       true);
    send_batch_send(&hub->own, hub->out);
    send_batch_clear(&hub->own);
    return hub->own.departures[0].left_ns != TIME_NEVER;
}

struct hub *hub_open(const struct namespaces *namespaces, struct emulator *emulator,
                     struct error *error)
{
    struct hub *hub = allocate(1, sizeof *hub);
    hub->emulator = emulator;
    hub->batch = &hub->own;
    hub->in = namespaces_socket(namespaces, NAMESPACE_HUB, AF_PACKET, SOCK_RAW);
    hub->out = namespaces_socket(namespaces, NAMESPACE_HUB, AF_PACKET, SOCK_RAW);
    struct sockaddr_ll every_port = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL) };
    /* Bypassing the queueing layer also keeps our own frames out of the ring. */
    if (hub->in >= 0 && hub->out >= 0 && set_option(hub->out, PACKET_QDISC_BYPASS, 1) &&
        set_option(hub->out, PACKET_VNET_HDR, 1) && map_ring(hub) &&
        bind(hub->in, (struct sockaddr *)&every_port, sizeof every_port) == 0) {
        hub->uses_gso = kernel_takes_gso(hub);
        return hub;
    }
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
    send_helper_stop(hub->helper);
    if (hub->ring)
        munmap(hub->ring, RING_BYTES);
    descriptor_close(&hub->in);
    descriptor_close(&hub->out);
    free(hub);
}

int hub_fd(const struct hub *hub)
{
    return hub->in;
}

static uint8_t *slot_at(const struct hub *hub, size_t number)
{
    number %= SLOT_COUNT;
    return hub->ring + number / BLOCK_SLOTS * BLOCK_BYTES + number % BLOCK_SLOTS * SLOT_BYTES;
}

static struct tpacket2_hdr *next_header(const struct hub *hub)
{
    return (void *)slot_at(hub, hub->next_slot);
}

bool hub_peek(struct hub *hub, struct hub_frame *frame)
{
    struct tpacket2_hdr *header = next_header(hub);
    if (!(__atomic_load_n(&header->tp_status, __ATOMIC_ACQUIRE) & TP_STATUS_USER))
        return false;
    uint8_t *slot = (uint8_t *)header;
    if (header->tp_status & TP_STATUS_CSUMNOTREADY) {
        offloads_finish_checksum(slot + header->tp_mac, header->tp_snaplen);
        header->tp_status = TP_STATUS_USER;
    }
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
    /* Another core wrote the frames, so each would otherwise begin with a wait for memory. */
    const uint8_t *ahead = slot_at(hub, hub->next_slot + PREFETCH_SLOTS);
    for (size_t offset = 0; offset < SMALL_SLOT_BYTES; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(ahead + offset, 1);
}

uint64_t hub_overflow(struct hub *hub)
{
    struct tpacket_stats counts = { 0 };
    socklen_t size = sizeof counts;
    getsockopt(hub->in, SOL_PACKET, PACKET_STATISTICS, &counts, &size);
    return counts.tp_drops;
}

/* Tells the emulator when each frame left, or that it did not, and empties the batch. */
static void account_for(struct hub *hub, struct send_batch *batch)
{
    struct emulator *emulator = hub->emulator;
    const int64_t *due_ns = batch->due_ns;
    for (unsigned i = 0; i < batch->departure_count; i++) {
        const struct hub_departure *departure = &batch->departures[i];
        if (departure->left_ns == TIME_NEVER)
            emulator->unsent += departure->gso.count;
        for (unsigned k = 0; departure->left_ns != TIME_NEVER && k < departure->gso.count; k++)
            emulator_note_send(emulator, due_ns[k], departure->left_ns - emulator->origin_ns);
        due_ns += departure->gso.count;
    }
    send_batch_clear(batch);
}

static void send_here(struct hub *hub, struct send_batch *batch)
{
    send_batch_send(batch, hub->out);
    account_for(hub, batch);
}

static bool has_helper(struct hub *hub)
{
    if (!hub->helper_tried)
        hub->helper = send_helper_start(hub->out);
    hub->helper_tried = true;
    return hub->helper != NULL;
}

static void send_full_batch(struct hub *hub)
{
    hub->frames_since_flush += hub->batch->frame_count;
    if (hub->batch == &hub->own)
        send_here(hub, &hub->own);
    else
        send_helper_give(hub->helper);
    if (hub->frames_since_flush < BEHIND_FRAMES || !has_helper(hub))
        return;
    if (!send_helper_next(hub->helper))
        account_for(hub, send_helper_take_back(hub->helper));
    hub->batch = send_helper_next(hub->helper);
}

void hub_send(struct hub *hub, int port, int64_t due_ns, const struct packet *packet)
{
    if (packet->size > ETH_FRAME_LEN) /* a script has grown it past the MTU */
        hub->emulator->unsent++;
    else if (send_batch_add(hub->batch, port, due_ns, packet->frame, packet->size,
                            hub->uses_gso && !packet->corrupted))
        send_full_batch(hub);
}

void hub_answer(struct hub *hub, int port, const uint8_t *frame, size_t size)
{
    send_frame_alone(hub->out, port, frame, size);
}

void hub_flush(struct hub *hub)
{
    for (struct send_batch *sent; hub->helper && (sent = send_helper_take_back(hub->helper));)
        account_for(hub, sent);
    send_here(hub, hub->batch);
    hub->batch = &hub->own;
    hub->frames_since_flush = 0;
}
