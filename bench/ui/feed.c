#include "bench/ui/feed.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench/core/memory.h"
#include "bench/run/description.h"
#include "bench/ui/controls.h"
#include "bench/ui/player_meter.h"
#include "probes/measure/json.h"

enum { MOST_BEHIND_BYTES = 1 << 20, SAMPLES_FOR_A_LOOK = 4, END_PATIENCE_S = 5 };

struct feed {
    struct experiment *experiment;
    struct player_meter *meter;
    struct timer timer;
    int fd;
    struct text unsent;
    size_t samples, events_told, marks_told;
    uint32_t peers_told;
    json_t *network; /* as last sent */
};

static void add_line(struct feed *feed, enum feed_line kind, const json_t *json)
{
    text_add(&feed->unsent, "%c", kind);
    json_dump_callback(json, json_take_as_text, &feed->unsent,
                       JSON_COMPACT | JSON_REAL_PRECISION(10));
    text_add(&feed->unsent, "\n");
}

static void send_unsent(struct feed *feed, int flags)
{
    struct text *unsent = &feed->unsent;
    ssize_t sent = send(feed->fd, unsent->data, unsent->length, flags | MSG_NOSIGNAL);
    if (sent <= 0)
        return;
    unsent->length -= (size_t)sent;
    memmove(unsent->data, unsent->data + sent, unsent->length + 1);
}

/* A ramp changes settings with no event, so it also looks now and then. */
static void add_network(struct feed *feed)
{
    const struct experiment *experiment = feed->experiment;
    const struct scenario *scenario = experiment->scenario;
    uint32_t peers = experiment->options->driver->starts_programs
                         ? scenario->peer_count
                         : player_meter_last_peer(feed->meter);
    if (feed->samples++ % SAMPLES_FOR_A_LOOK && feed->events_told == scenario->change_count &&
        feed->peers_told == peers)
        return;
    json_t *network = controls_present(scenario, peers);
    if (!json_equal(network, feed->network))
        add_line(feed, FEED_NETWORK, network);
    json_decref(feed->network);
    feed->network = network;
    feed->peers_told = peers;
}

static void take_sample(void *context, int64_t now_ns)
{
    struct feed *feed = context;
    const struct scenario *scenario = feed->experiment->scenario;
    /* While the server is behind, the sample grows longer instead. */
    if (feed->unsent.length < MOST_BEHIND_BYTES) {
        add_network(feed);
        json_t *sample = player_meter_take(feed->meter, now_ns), *events = json_array();
        while (feed->events_told < scenario->change_count)
            json_array_append_new(events, describe_event(&scenario->changes[feed->events_told++]));
        while (feed->marks_told < json_array_size(feed->experiment->marks))
            json_array_append(events, json_array_get(feed->experiment->marks, feed->marks_told++));
        json_object_set_new(sample, "events", events);
        add_line(feed, FEED_SAMPLE, sample);
        json_decref(sample);
    }
    send_unsent(feed, MSG_DONTWAIT);
    timer_set(scenario->events, &feed->timer, now_ns + SAMPLE_EVERY_NS);
}

struct feed *feed_start(struct experiment *experiment, int fd)
{
    struct feed *feed = allocate(1, sizeof *feed);
    *feed = (struct feed){
        .experiment = experiment,
        .meter = player_meter_attach(experiment->recorder),
        .timer = { .fire = take_sample, .context = feed },
        .fd = fd,
    };
    timer_set(experiment->scenario->events, &feed->timer, SAMPLE_EVERY_NS);
    return feed;
}

void feed_end(struct feed *feed, json_t *end)
{
    struct timeval patience = { .tv_sec = END_PATIENCE_S };
    setsockopt(feed->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    add_line(feed, FEED_END, end);
    send_unsent(feed, 0);
    shutdown(feed->fd, SHUT_RDWR);
    close(feed->fd);
    json_decref(end);
    json_decref(feed->network);
    free(feed->unsent.data);
    free(feed);
}
