#include "probes/measure/digest.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/frame.h"
#include "bench/core/memory.h"
#include "bench/core/random.h"

struct digest {
    struct probe probe;
    bool payloads;
    uint64_t value;
};

static uint64_t fold(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

__attribute__((noinline)) static uint64_t fold_payload(uint64_t hash,
                                                       const struct packet_record *record)
{
    struct ip_view view;
    if (!record->frame || !frame_parse(record->frame, record->size, &view))
        return hash;
    size_t i = 0;
    for (; i + 8 <= view.payload_present; i += 8) {
        uint64_t word;
        memcpy(&word, view.payload + i, sizeof word);
        hash = fold(hash, le64toh(word));
    }
    for (; i < view.payload_present; i++)
        hash = fold(hash, view.payload[i]);
    return hash;
}

void digest_fate(struct probe *probe, const struct packet_record *record)
{
    struct digest *digest = (struct digest *)probe;
    uint64_t hash = fold(1, (uint64_t)record->from << 48 ^ (uint64_t)record->to << 32 ^
                                (uint64_t)record->size << 8 ^ record->fate);
    hash = fold(fold(hash, (uint64_t)record->sent_ns), (uint64_t)record->at_ns);
    if (digest->payloads)
        hash = fold_payload(hash, record);
    /* A sum, so that the order of records with equal times does not matter. */
    digest->value += random_mix(hash);
}

static void finish(struct probe *probe, int64_t end_ns, struct findings *findings)
{
    (void)end_ns;
    json_object_set_new(findings->result, "digest",
                        json_sprintf("%016" PRIx64, ((struct digest *)probe)->value));
}

static void destroy(struct probe *probe)
{
    free(probe);
}

struct probe *digest_new(const struct recorder_setup *setup)
{
    struct digest *digest = allocate(1, sizeof *digest);
    digest->probe = (struct probe){ .finish = finish, .destroy = destroy };
    digest->payloads = setup->real_programs;
    return &digest->probe;
}
