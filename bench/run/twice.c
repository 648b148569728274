#include "bench/run/twice.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/frame.h"
#include "bench/core/limits.h"
#include "bench/core/memory.h"
#include "bench/os/removal.h"
#include "bench/run/payload_difference.h"
#include "probes/measure/json.h"

/* A packet that was sent, or a tic that was run. A packet's payload follows it in the file. */
struct happening {
    int64_t at_ns;
    uint64_t number; /* the packet's id, or the tic */
    uint64_t hash;
    uint32_t peer, to;
    uint32_t size;
    uint16_t source_port, port;
    uint64_t is_tic;
};

struct twice {
    FILE *file;
    json_t *first_digest; /* NULL during the first run */
    uint64_t packets, tics;
    struct text difference;
    uint8_t payload[LIMIT_FRAME_BYTES];
};

struct watcher {
    struct probe probe;
    struct twice *twice;
};

struct twice *twice_new(struct error *error)
{
    FILE *file = tmpfile();
    if (!file) {
        error_set(error, EXIT_UNSUPPORTED, "--twice needs a file in /tmp: %s", strerror(errno));
        return NULL;
    }
    fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
    struct twice *twice = allocate(1, sizeof *twice);
    twice->file = file;
    return twice;
}

void twice_free(struct twice *twice)
{
    if (!twice)
        return;
    fclose(twice->file);
    json_decref(twice->first_digest);
    free(twice->difference.data);
    free(twice);
}

static void describe(struct text *text, const struct happening *happening)
{
    if (happening->is_tic) {
        text_add(text, "tic %" PRIu64 " of peer %u", happening->number, happening->peer);
    } else {
        text_add(text, "packet %" PRIu64 " (%u bytes from peer %u to ", happening->number,
                 happening->size, happening->peer);
        text_add(text, happening->to == PEER_ALL ? "all" : "peer %u", happening->to);
        text_add(text, ", port %u to %u)", happening->source_port, happening->port);
    }
    text_add(text, " at %.6f s", time_to_s(happening->at_ns));
}

static bool read_first(struct twice *twice, struct happening *first)
{
    return fread(first, sizeof *first, 1, twice->file) == 1 &&
           first->size <= sizeof twice->payload &&
           fread(twice->payload, 1, first->size, twice->file) == first->size;
}

static void compare(struct twice *twice, const struct happening *second, const uint8_t *payload)
{
    struct happening first;
    bool has_first = read_first(twice, &first);
    if (has_first && memcmp(&first, second, sizeof first) == 0 &&
        memcmp(twice->payload, payload, first.size) == 0) {
        twice->tics += second->is_tic;
        twice->packets += !second->is_tic;
        return;
    }

    struct text *text = &twice->difference;
    describe(text, second);
    if (!has_first) {
        text_add(text, ", which the first run did not have");
        return;
    }
    struct happening alike = first;
    alike.hash = second->hash;
    alike.size = second->size;
    if (memcmp(&alike, second, sizeof alike) != 0) {
        text_add(text, ", where the first run has ");
        describe(text, &first);
    } else if (second->is_tic) {
        text_add(text, ": its hash is %016" PRIx64 ", where the first run has %016" PRIx64,
                 second->hash, first.hash);
    } else {
        text_add(text, ": ");
        payloads_contrast(text, payload, second->size, "the first run", twice->payload, first.size);
    }
}

static void note(struct probe *probe, const struct happening *happening, const uint8_t *payload)
{
    struct twice *twice = ((struct watcher *)probe)->twice;
    if (!twice->first_digest) {
        fwrite(happening, sizeof *happening, 1, twice->file);
        fwrite(payload, 1, happening->size, twice->file);
    } else if (!twice->difference.data) {
        compare(twice, happening, payload);
    }
}

static void note_packet(struct probe *probe, const struct packet_record *record, bool first)
{
    struct ip_view view;
    if (!first || !record->frame || !frame_parse(record->frame, record->size, &view))
        return;
    struct happening packet = { .at_ns = record->at_ns,
                                .number = record->id,
                                .peer = record->from,
                                .to = record->broadcast ? PEER_ALL : record->to,
                                .size = (uint32_t)view.payload_present,
                                .source_port = view.source_port,
                                .port = view.target_port };
    note(probe, &packet, view.payload);
}

static void note_tic(struct probe *probe, const struct game_record *record)
{
    struct happening tic = { .at_ns = record->at_ns,
                             .number = record->tic,
                             .hash = record->hashed ? record->hash : 0,
                             .peer = record->peer,
                             .is_tic = true };
    if (record->event == GAME_TIC)
        note(probe, &tic, (const uint8_t *)"");
}

static void destroy(struct probe *probe)
{
    free(probe);
}

void twice_watch(struct twice *twice, struct experiment *experiment)
{
    struct watcher *watcher = allocate(1, sizeof *watcher);
    *watcher =
        (struct watcher){ { .sent = note_packet, .game = note_tic, .destroy = destroy }, twice };
    recorder_add(experiment->recorder, &watcher->probe);
}

static bool move(const char *folder, const char *name, struct error *error)
{
    return removal_move_aside(folder, name, FIRST_RUN_FOLDER, error);
}

bool twice_put_away(struct twice *twice, const struct experiment *experiment, struct error *error)
{
    twice->first_digest = json_incref(json_object_get(experiment->findings.result, "digest"));
    if (fflush(twice->file) != 0 || ferror(twice->file))
        return fail_with(error, EXIT_UNSUPPORTED, "--twice: cannot keep the first run in /tmp: %s",
                         strerror(errno));
    rewind(twice->file);

    const char *folder = experiment->folder;
    const char *packets = packet_log_name(experiment->options->packet_log);
    bool moved = (!packets || move(folder, packets, error)) && move(folder, TICS_NAME, error);
    for (uint32_t peer = 1; moved && peer <= experiment->scenario->peer_count; peer++) {
        char name[16];
        snprintf(name, sizeof name, "peer%u", peer);
        moved = move(folder, name, error);
    }
    return moved;
}

void twice_judge(struct twice *twice, struct experiment *experiment)
{
    json_t *result = experiment->findings.result;
    struct text *difference = &twice->difference;
    struct happening first;
    if (!difference->data && read_first(twice, &first)) {
        describe(difference, &first);
        text_add(difference, ", which only the first run had");
    }
    if (!difference->data && !json_equal(twice->first_digest, json_object_get(result, "digest")))
        text_add(difference, "in what became of the packets: the same were sent, but the digest is "
                             "not the same");
    json_object_set_new(result, "twice",
                        json_pack("{sb sO sI sI so}", "identical", !difference->data,
                                  "first_digest", twice->first_digest, "equal_packets",
                                  (json_int_t)twice->packets, "equal_tics", (json_int_t)twice->tics,
                                  "difference", json_text(difference->data)));
    if (difference->data)
        experiment_add_failure(experiment,
                               "two runs of seed %" PRIu64 " differ; the first difference is %s",
                               experiment->scenario->seed, difference->data);
}
