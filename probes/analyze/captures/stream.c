#include "probes/analyze/captures/stream.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"

enum { SEARCH_PACKETS = 64, SLOPE_PACKETS = 128, NEAR_STEPS = 24, MOST_SAMPLES_PER_ARRIVAL = 3 };

#define QUICKEST_PACE_NS (200 * NS_PER_US)
#define LEAST_RESEND_NS \
    (50 * NS_PER_MS)            /* a packet that is overtaken by less was only reordered \
                                 */
#define PAUSE_NS (5 * NS_PER_S) /* a longer silence is the sender's */

static void search_counter(struct stream *stream)
{
    size_t most_steps = (stream->count - 1) * 6 / 10;
    for (size_t offset = 0; offset < STREAM_HEAD_BYTES; offset++) {
        size_t steps = 0;
        for (size_t i = 1; i < stream->count; i++)
            steps += (uint8_t)(stream->heads[i][offset] - stream->heads[i - 1][offset]) == 1;
        if (steps > most_steps) {
            most_steps = steps;
            stream->has_counter = true;
            stream->counter_offset = offset;
        }
    }
    for (size_t i = 0; i < stream->count; i++)
        stream->arrivals[i].counter = stream->heads[i][stream->counter_offset];
    stream->searched = true;
    free(stream->heads);
    stream->heads = NULL;
}

void stream_add(struct stream *stream, int64_t at_ns, const uint8_t *payload, size_t size,
                uint16_t content)
{
    int64_t at_us = at_ns / NS_PER_US;
    if (stream->count == 0)
        stream->first_us = stream->last_us = at_us;
    if (stream->count == stream->capacity)
        stream->arrivals = grow(stream->arrivals, &stream->capacity, stream->count + 1,
                                sizeof(struct stream_arrival));
    stream->arrivals[stream->count++] = (struct stream_arrival){
        .gap_us = (uint32_t)time_min(at_us - stream->last_us, UINT32_MAX),
        .content = content,
        .counter = stream->counter_offset < size ? payload[stream->counter_offset] : 0,
    };
    stream->last_us = at_us;
    if (stream->searched)
        return;
    stream->heads = grow(stream->heads, &stream->head_capacity, stream->count, STREAM_HEAD_BYTES);
    memcpy(stream->heads[stream->count - 1], payload,
           size < STREAM_HEAD_BYTES ? size : STREAM_HEAD_BYTES);
    if (stream->count == SEARCH_PACKETS)
        search_counter(stream);
}

void stream_add_numbered(struct stream *stream, int64_t at_ns, uint32_t sequence, uint16_t content)
{
    if (!stream->numbered)
        stream->count = stream->counter_offset = 0;
    stream->numbered = stream->searched = stream->has_counter = true;
    stream_add(stream, at_ns, &(uint8_t){ (uint8_t)sequence }, 1, content);
}

/* Until schedule(), a sample's `sent_ns` is when it arrived. */
static void place_in_order(const struct stream *stream, struct timeline *timeline)
{
    int64_t at_ns = stream->first_us * NS_PER_US;
    for (size_t i = 0; i < stream->count; i++) {
        at_ns += stream->arrivals[i].gap_us * NS_PER_US;
        timeline->samples[i] = (struct sample){ .sent_ns = at_ns, .upstream_ns = TIME_UNKNOWN };
    }
    timeline->count = stream->count;
}

/* A byte wraps in a long outage, which then shows by its length. */
static int64_t counter_step(uint8_t counter, uint8_t newest, double periods)
{
    int64_t step = (uint8_t)(counter - newest);
    if (periods > 100) {
        double unwrapped = (double)step + 256 * fmax(0, round((periods - (double)step) / 256));
        if (fabs(unwrapped - periods) < periods / 10)
            return (int64_t)unwrapped;
    }
    return step < 128 ? step : step - 256;
}

/* A packet of another kind, such as a handshake, has other things in the counter's place. */
static bool is_stray(const struct stream *stream, size_t index)
{
    const struct stream_arrival *arrival = &stream->arrivals[index];
    return !(index > 0 && abs((int8_t)(arrival->counter - arrival[-1].counter)) <= NEAR_STEPS) &&
           !(index + 1 < stream->count &&
             abs((int8_t)(arrival->counter - arrival[1].counter)) <= NEAR_STEPS);
}

/* A real gap in the numbers takes the time that the missing packets would have taken. */
static bool gaps_take_time(const struct timeline *timeline, int64_t interval_ns)
{
    double taken_ns = 0, due_ns = 0;
    const struct sample *before = timeline->samples;
    for (const struct sample *after = before + 1; after < timeline->samples + timeline->count;
         after++) {
        if (sample_lost(after))
            continue;
        if (after - before > 1) {
            due_ns += (double)((after - before) * interval_ns);
            taken_ns += (double)time_max(
                0, time_min(after->sent_ns - before->sent_ns, 2 * (after - before) * interval_ns));
        }
        before = after;
    }
    return taken_ns >= 0.7 * due_ns;
}

/* How long each number took, over stretches that even out the jitter. */
static struct times paces_of(const struct timeline *timeline, size_t stretch)
{
    size_t stride = 1 + timeline->count / 512;
    struct times paces = times_with_room(timeline->count / stride + 1);
    for (size_t i = 0; stretch && i + stretch < timeline->count; i += stride) {
        const struct sample *first = &timeline->samples[i], *last = first + stretch;
        if (!sample_lost(first) && !sample_lost(last))
            times_add(&paces, (last->sent_ns - first->sent_ns) / (int64_t)stretch);
    }
    return paces;
}

/* A game's or a call's numbers keep time. Those of a download, or of several channels, do not. */
static bool keeps_pace(const struct timeline *timeline)
{
    struct times paces = paces_of(
        timeline, timeline->count / 4 < SLOPE_PACKETS ? timeline->count / 4 : SLOPE_PACKETS);
    int64_t quick_ns = times_select(&paces, 0.15), slow_ns = times_select(&paces, 0.85);
    free(paces.ns);
    return quick_ns >= QUICKEST_PACE_NS && slow_ns <= 2 * quick_ns;
}

/* False if the byte is no packet counter after all: a tic number stands still and then leaps. */
static bool place_by_counter(const struct stream *stream, int64_t interval_ns, size_t room,
                             struct timeline *timeline)
{
    int64_t at_ns = stream->first_us * NS_PER_US, newest_ns = at_ns;

    size_t count = 0, placed = 0, odd = 0, strays = 0, resent = 0;
    uint8_t newest = 0;
    for (size_t i = 0; i < stream->count; i++) {
        const struct stream_arrival *arrival = &stream->arrivals[i];
        at_ns += arrival->gap_us * NS_PER_US;
        if (is_stray(stream, i)) {
            strays++;
            continue;
        }
        int64_t step = count == 0 ? 1
                                  : counter_step(arrival->counter, newest,
                                                 (double)(at_ns - newest_ns) / (double)interval_ns);
        int64_t index = (int64_t)count - 1 + step;
        if (index >= (int64_t)room)
            return false;

        for (; (int64_t)count <= index; count++) {
            timeline->samples[count] = (struct sample){ at_ns, DELAY_LOST, TIME_UNKNOWN, 0, 0, 0 };
            newest = arrival->counter;
            newest_ns = at_ns;
        }
        struct sample *sample = index >= 0 ? &timeline->samples[index] : NULL;
        if (sample && sample_lost(sample)) {
            resent += at_ns - sample->sent_ns > LEAST_RESEND_NS;
            *sample = (struct sample){ at_ns, 0, TIME_UNKNOWN, 0, arrival->content, 0 };
            placed++;
        } else if (sample && sample->sequence == arrival->content) {
            sample->duplicates++;
        } else if (sample) {
            odd++;
        }
    }
    timeline->count = count;
    size_t missing = count - placed;
    /* Numbers that are sent again close their gaps, and hide the loss. */
    if (10 * strays > stream->count || 10 * odd > missing ||
        (6 * resent > missing && !stream->numbered))
        return false;
    return missing == 0 || stream->numbered ||
           (keeps_pace(timeline) &&
            (100 * missing <= count || gaps_take_time(timeline, interval_ns)));
}

/* The mean of the gaps near their median, if most are; otherwise 0. */
static int64_t usual_gap_ns(const struct stream *stream)
{
    size_t stride = 1 + stream->count / 1024;
    struct times gaps = times_with_room(stream->count / stride + 1);
    for (size_t i = 1; i < stream->count; i += stride)
        times_add(&gaps, stream->arrivals[i].gap_us);
    int64_t median_us = times_take_median(&gaps), sum_us = 0, near = 0;
    for (size_t i = 1; i < stream->count; i++) {
        if (llabs(stream->arrivals[i].gap_us - median_us) <= median_us / 2) {
            sum_us += stream->arrivals[i].gap_us;
            near++;
        }
    }
    return 2 * near >= (int64_t)stream->count && near > 0 ? sum_us * NS_PER_US / near : 0;
}

static int64_t mean_gap_ns(const struct stream *stream)
{
    int64_t sum_ns = 0;
    for (size_t i = 1; i < stream->count; i++)
        sum_ns += time_min(stream->arrivals[i].gap_us * NS_PER_US, PAUSE_NS);
    return time_max(NS_PER_US, sum_ns / (int64_t)(stream->count - 1));
}

/* With numbered packets, long stretches give the sender's interval whatever the jitter. */
static int64_t numbered_interval_ns(const struct timeline *timeline)
{
    assert(timeline->count > 0); /* at most a tenth of the packets were strays */
    struct times slopes = paces_of(
        timeline, timeline->count / 2 < SLOPE_PACKETS ? timeline->count / 2 : SLOPE_PACKETS);
    const struct sample *last = &timeline->samples[timeline->count - 1];
    int64_t overall_ns = (last->sent_ns - timeline->samples[0].sent_ns) / (int64_t)timeline->count;
    return time_max(NS_PER_US, time_min(times_take_median(&slopes), overall_ns + overall_ns / 200));
}

/*
 * Each packet left no later than it arrived, and an interval before the next one left. The slack
 * keeps a slightly wrong interval from adding up. Returns how many were more than two late.
 */
static size_t schedule(struct timeline *timeline, double slack)
{
    int64_t step_ns = llround((double)timeline->interval_ns * (1 - slack)), next_ns = TIME_NEVER;
    size_t late = 0;
    for (struct sample *sample = timeline->samples + timeline->count;
         sample-- > timeline->samples;) {
        next_ns -= step_ns;
        if (!sample_lost(sample)) {
            int64_t arrived_ns = sample_arrival_ns(sample);
            next_ns = time_min(next_ns, arrived_ns);
            sample->delay_ns = arrived_ns - next_ns;
            late += sample->delay_ns > 2 * timeline->interval_ns;
        }
        sample->sent_ns = next_ns;
    }
    return late;
}

bool stream_take(struct stream *stream, struct timeline *timeline)
{
    if (stream->count < LEAST_STREAM_PACKETS)
        return false;
    if (!stream->searched)
        search_counter(stream);
    size_t room = stream->count * (stream->has_counter ? MOST_SAMPLES_PER_ARRIVAL : 1);
    int64_t usual_ns = usual_gap_ns(stream), mean_ns = mean_gap_ns(stream);
    if (usual_ns < mean_ns * 2 / 5) /* that is the gap inside a batch */
        usual_ns = 0;
    int64_t interval_ns = usual_ns ? time_min(usual_ns, mean_ns) : mean_ns;
    *timeline = (struct timeline){ .kind = TIMELINE_STREAM,
                                   .samples = allocate_unset(room, sizeof(struct sample)) };
    timeline->shows_loss =
        stream->has_counter && place_by_counter(stream, interval_ns, room, timeline);
    if (!timeline->shows_loss)
        place_in_order(stream, timeline);

    timeline->erratic = timeline->shows_loss && !keeps_pace(timeline);
    timeline->interval_ns = timeline->shows_loss ? numbered_interval_ns(timeline) : interval_ns;
    size_t late = schedule(timeline, timeline->shows_loss ? 0.002 : 0.01);
    /* A sender that pauses, as a call does in silence, makes long stretches look slow. */
    if (2 * late > stream->count && usual_ns && usual_ns < timeline->interval_ns) {
        timeline->interval_ns = usual_ns;
        late = schedule(timeline, 0.01);
    }
    timeline->steady = usual_ns >= timeline->interval_ns / 2 &&
                       usual_ns <= timeline->interval_ns * 8 / 7 && 2 * late <= stream->count;
    stream->count = 0;
    return true;
}

void stream_schedule_numbered(struct timeline *timeline)
{
    timeline->interval_ns = numbered_interval_ns(timeline);
    size_t even = 0;
    for (size_t i = 1; i < timeline->count; i++)
        even += llabs(timeline->samples[i].sent_ns - timeline->samples[i - 1].sent_ns -
                      timeline->interval_ns) <= timeline->interval_ns / 2;
    timeline->erratic = !keeps_pace(timeline);
    size_t late = schedule(timeline, 0.01);
    timeline->steady =
        !timeline->erratic && 2 * even >= timeline->count && 2 * late <= timeline->count;
}

void stream_release(struct stream *stream)
{
    free(stream->arrivals);
    free(stream->heads);
}
