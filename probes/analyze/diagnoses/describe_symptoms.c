#include <stdlib.h>

#include "bench/core/text.h"
#include "probes/analyze/diagnoses/describe.h"
#include "probes/measure/json.h"

#define SHORTEST_SCAN_PERIOD_NS (5 * NS_PER_S)
#define HANDOVER_PHASE_NS (12 * NS_PER_S)      /* at seconds 12, 27, 42 and 57 of each minute */
#define QUICKEST_SATELLITE_NS (14 * NS_PER_MS) /* of round trips */

static const char *measure_of(const struct timeline *timeline)
{
    return timeline->kind == TIMELINE_ROUND_TRIPS ? "round trip" : "wait";
}

static void describe_batches(struct diagnoses *diagnoses, const struct timeline *timeline,
                             const struct beacon_batches *batches)
{
    double beacon_ms = time_to_ms(batches->beacon_ns), period_ms = beacon_ms * batches->beacons;
    diagnoses_add(
        diagnoses, "beacon_batches", timeline->name, batches->beacons * batches->beacon_ns,
        text_format("Packets come in batches every %.1f ms, which is %d x the WiFi beacon "
                    "interval of %.1f ms: %zu of %zu batches are in step. An access point does "
                    "this while a station is in power save.",
                    period_ms, batches->beacons, beacon_ms, batches->in_step, batches->intervals),
        json_pack("{sf sf si sI sI sf}", "period_ms", period_ms, "beacon_interval_ms", beacon_ms,
                  "beacons", batches->beacons, "batches", (json_int_t)batches->intervals, "in_step",
                  (json_int_t)batches->in_step, "mean_batch", batches->mean_size));
}

/* A surge that dips and rises again is counted twice, so more can be in step than there are beats.
 */
static char *in_step_text(const struct timeline *timeline, const struct surges *surges)
{
    int64_t beats = timeline_span_ns(timeline) / surges->period_ns + 1;
    size_t in_step = surges->repeats + 1;
    if ((int64_t)in_step > beats + beats / 4)
        return text_format("They have more than one peak, and %zu of the %zu peaks are in step",
                           in_step, surges->count);
    return text_format("%zu of %zu are in step", in_step, surges->count);
}

static void describe_surges(struct diagnoses *diagnoses, const struct timeline *timeline,
                            const struct symptoms *symptoms)
{
    const struct surges *surges = &symptoms->surges;
    bool scans = surges->period_ns >= SHORTEST_SCAN_PERIOD_NS;
    char *in_step = in_step_text(timeline, surges);
    diagnoses_add(
        diagnoses, scans ? "scan_spikes" : "periodic_surges", timeline->name,
        surges->peak_ns - symptoms->median_ns,
        text_format("Periodic %s every %.4g s: the %s, usually %.0f ms, reaches about %.0f ms. "
                    "%s. %s",
                    scans ? "spikes" : "surges", time_to_s(surges->period_ns), measure_of(timeline),
                    time_to_ms(symptoms->median_ns), time_to_ms(surges->peak_ns), in_step,
                    scans ? "WiFi does this when it leaves its channel to scan for networks."
                          : "A radio does this when it is shared or keeps leaving its channel, "
                            "as with Bluetooth or AirDrop."),
        json_pack("{sf sf sf sf sf sI sI}", "period_ms", time_to_ms(surges->period_ns), "usual_ms",
                  time_to_ms(symptoms->median_ns), "peak_ms", time_to_ms(surges->peak_ns),
                  "length_ms", time_to_ms(surges->length_ns), "first_at_s",
                  time_to_s(surges->first_at_ns), "count", (json_int_t)surges->count, "in_step",
                  (json_int_t)surges->repeats + 1));
    free(in_step);
}

static void describe_first(struct diagnoses *diagnoses, const struct timeline *timeline,
                           const struct symptoms *symptoms)
{
    const struct slow_first *first = &symptoms->first;
    diagnoses_add(
        diagnoses, "slow_first_packet", timeline->name, 0,
        text_format("The first packet after idling is slow: %.0f ms against the usual %.0f ms, "
                    "at %zu of %zu starts. A radio does this when it has to wake up.",
                    time_to_ms(first->delay_ns), time_to_ms(symptoms->median_ns), first->slow,
                    first->starts),
        json_pack("{sf sf sI sI}", "first_ms", time_to_ms(first->delay_ns), "usual_ms",
                  time_to_ms(symptoms->median_ns), "slow", (json_int_t)first->slow, "starts",
                  (json_int_t)first->starts));
}

static void describe_queue(struct diagnoses *diagnoses, const struct timeline *timeline,
                           const struct queue_buildup *queue)
{
    diagnoses_add(
        diagnoses, "queue_buildup", timeline->name, 0,
        text_format("A queue builds up: from %.1f s on, the %s climbs steadily from %.0f ms to "
                    "%.0f ms in %.3g s. More is being sent than the slowest link can carry.",
                    time_to_s(queue->at_ns), measure_of(timeline), time_to_ms(queue->from_ns),
                    time_to_ms(queue->to_ns), time_to_s(queue->length_ns)),
        json_pack("{sf sf sf sf}", "at_s", time_to_s(queue->at_ns), "length_s",
                  time_to_s(queue->length_ns), "from_ms", time_to_ms(queue->from_ns), "to_ms",
                  time_to_ms(queue->to_ns)));
}

void describe_stalls(struct diagnoses *diagnoses, const char *flow,
                     const struct long_stalls *stalls)
{
    diagnoses_add(diagnoses, "long_stalls", flow, stalls->longest_ns,
                  text_format("Stalls of a second or more, after which the packets still came: "
                              "%zu. The longest lasts %.1f s, from %.1f s on.",
                              stalls->count, time_to_s(stalls->longest_ns),
                              time_to_s(stalls->longest_at_ns)),
                  json_pack("{sI sf sf}", "count", (json_int_t)stalls->count, "longest_ms",
                            time_to_ms(stalls->longest_ns), "longest_at_s",
                            time_to_s(stalls->longest_at_ns)));
}

static void describe_loss(struct diagnoses *diagnoses, const struct timeline *timeline,
                          const struct loss_runs *loss)
{
    double share = (double)loss->lost / (double)loss->packets;
    double mean = (double)loss->lost / (double)loss->runs, by_chance = 1 / (1 - share);
    diagnoses_add(
        diagnoses, "loss_bursts", timeline->name, 0,
        text_format("Loss comes in bursts: %zu of %zu packets (%.1f%%) were lost, %.1f in a row "
                    "on average and %zu at most. Independent losses would average %.1f.",
                    loss->lost, loss->packets, 100 * share, mean, loss->longest, by_chance),
        json_pack("{sI sI sI sf sI sf}", "lost", (json_int_t)loss->lost, "packets",
                  (json_int_t)loss->packets, "bursts", (json_int_t)loss->runs, "mean_burst", mean,
                  "longest_burst", (json_int_t)loss->longest, "mean_burst_by_chance", by_chance));
}

static void describe_dropouts(struct diagnoses *diagnoses, const struct timeline *timeline,
                              const struct dropouts *dropouts)
{
    diagnoses_add(
        diagnoses, "periodic_loss", timeline->name, dropouts->length_ns,
        text_format("Periodic loss every %.4g s: nothing gets through for about %.0f ms. %zu of "
                    "%zu bursts are in step. A radio does this when it leaves its channel and "
                    "nothing keeps its packets.",
                    time_to_s(dropouts->period_ns), time_to_ms(dropouts->length_ns),
                    dropouts->in_step, dropouts->count),
        json_pack("{sf sf sI sI}", "period_ms", time_to_ms(dropouts->period_ns), "length_ms",
                  time_to_ms(dropouts->length_ns), "count", (json_int_t)dropouts->count, "in_step",
                  (json_int_t)dropouts->in_step));
}

static bool is_handover_period(int64_t period_ns)
{
    return llabs(period_ns - HANDOVER_PERIOD_NS) <= HANDOVER_PERIOD_NS / 100;
}

static bool keeps_starlinks_time(const struct timeline *timeline, int64_t at_ns)
{
    int64_t off_ns = llabs(timeline->clock_ns + at_ns - HANDOVER_PHASE_NS) % HANDOVER_PERIOD_NS;
    return timeline->has_clock &&
           time_min(off_ns, HANDOVER_PERIOD_NS - off_ns) <= NS_PER_S + timeline->interval_ns;
}

/* WiFi may scan every 15 s too, but at any second, and it leaves the delay as it was. */
static bool describe_handover(struct diagnoses *diagnoses, const struct timeline *timeline,
                              const struct symptoms *symptoms)
{
    const struct surges *surges = &symptoms->surges;
    struct handover found = symptoms->handover;
    if (!found.turns && is_handover_period(surges->period_ns))
        found = (struct handover){ surges->count, surges->repeats + 1, surges->first_at_ns,
                                   surges->peak_ns, false };
    bool on_time = keeps_starlinks_time(timeline, found.at_ns);
    if (!found.turns ||
        (timeline->has_clock && !on_time && symptoms->handover.turns && !found.levels_shift) ||
        (timeline->kind == TIMELINE_ROUND_TRIPS && symptoms->usual_ns < QUICKEST_SATELLITE_NS))
        return false;

    struct text text = { 0 };
    int64_t rise_ns = found.peak_ns - symptoms->usual_ns;
    text_add(&text, "Every 15 s, ");
    if (found.peak_ns == DELAY_LOST)
        text_add(&text, "packets are lost");
    else if (rise_ns >= symptoms->usual_ns / 2)
        text_add(&text, "the %s, usually %.0f ms, reaches about %.0f ms", measure_of(timeline),
                 time_to_ms(symptoms->usual_ns), time_to_ms(found.peak_ns));
    else
        text_add(&text, "the %s changes", measure_of(timeline));
    text_add(&text, "%s. Starlink does this when it hands over to the next satellite%s.",
             found.levels_shift ? ", and the delay then settles at a new level" : "",
             on_time ? ", and at these very seconds of the minute" : "");
    diagnoses_add(diagnoses, "satellite_handover", timeline->name,
                  time_max(rise_ns, symptoms->p99_ns - symptoms->usual_ns), text.data,
                  json_pack("{sf sf so sI sI sb so}", "period_ms", time_to_ms(HANDOVER_PERIOD_NS),
                            "usual_ms", time_to_ms(symptoms->usual_ns), "peak_ms",
                            found.peak_ns < 0 ? json_null() : json_real(time_to_ms(found.peak_ns)),
                            "count", (json_int_t)found.turns, "in_step", (json_int_t)found.in_step,
                            "levels_shift", found.levels_shift, "on_starlinks_seconds",
                            timeline->has_clock ? json_boolean(on_time) : json_null()));
    return true;
}

/* With few probes to a handover, only every second or third may show. */
static bool is_handovers(int64_t period_ns)
{
    int64_t turns = (period_ns + HANDOVER_PERIOD_NS / 2) / HANDOVER_PERIOD_NS;
    return turns > 0 && is_handover_period(period_ns / turns);
}

void describe_symptoms(struct diagnoses *diagnoses, const struct timeline *timeline,
                       const struct symptoms *symptoms)
{
    bool satellite = describe_handover(diagnoses, timeline, symptoms);
    if (symptoms->batches.beacons)
        describe_batches(diagnoses, timeline, &symptoms->batches);
    if (symptoms->surges.period_ns && !(satellite && is_handovers(symptoms->surges.period_ns)))
        describe_surges(diagnoses, timeline, symptoms);
    if (symptoms->first.slow)
        describe_first(diagnoses, timeline, symptoms);
    if (symptoms->queue.to_ns)
        describe_queue(diagnoses, timeline, &symptoms->queue);
    if (symptoms->stalls.count)
        describe_stalls(diagnoses, timeline->name, &symptoms->stalls);
    if (symptoms->dropouts.period_ns && !(satellite && is_handovers(symptoms->dropouts.period_ns)))
        describe_dropouts(diagnoses, timeline, &symptoms->dropouts);
    if (symptoms->loss.bursty)
        describe_loss(diagnoses, timeline, &symptoms->loss);
}
