#include "probes/measure/flow_figures.h"

#include <math.h>
#include <string.h>

#define PACKED_MARK 0xff /* a byte that UTF-8 never has */
#define DROPPED_WHILE_AWAY "dropped_while_away"
#define AT(field) offsetof(struct flow_figures, field)

/* Where each metric that is a number or a distribution lies; 0 for the rest. */
static const uint16_t offsets[METRIC_COUNT] = {
    [METRIC_FROM] = AT(from),
    [METRIC_TO] = AT(to),
    [METRIC_SENT] = AT(sent),
    [METRIC_DUPLICATED] = AT(duplicated),
    [METRIC_DELIVERED] = AT(delivered),
    [METRIC_IN_FLIGHT] = AT(in_flight),
    [METRIC_DROP_RATIO] = AT(drop_ratio),
    [METRIC_CORRUPTED] = AT(corrupted),
    [METRIC_RETRANSMISSIONS] = AT(retransmissions),
    [METRIC_PACKETS_PER_TIC] = AT(packets_per_tic),
    [METRIC_AIR_FRAMES] = AT(air_frames),
    [METRIC_GOODPUT] = AT(goodput_bps),
    [METRIC_DELAY] = AT(delay_ms),
    [METRIC_GAP] = AT(gap_ms),
    [METRIC_JITTER] = AT(jitter_ms),
    [METRIC_BATCH_COUNT] = AT(batch_count),
    [METRIC_BATCH_MEAN] = AT(batch_mean),
    [METRIC_BATCH_MAX] = AT(batch_max),
    [METRIC_BATCH_PERIOD] = AT(batch_period_ms),
    [METRIC_LAST_GAP] = AT(last_gap_ms),
    [METRIC_SEND_INTERVAL] = AT(send_interval_ms),
    [METRIC_STARVED_LENGTH] = AT(starved_ms),
    [METRIC_STARVED_RATIO] = AT(starved_ratio),
    [METRIC_CUT_OFF] = AT(cut_off_s),
    [METRIC_SPELL_PEER] = AT(spell_peer),
    [METRIC_SPELL_START] = AT(spell_at_s),
    [METRIC_SPELL_LENGTH] = AT(spell_length_ms),
    [METRIC_SPELL_PACKETS] = AT(spell_packets),
};

static double read_figure(const void *figures, size_t offset)
{
    double value;
    memcpy(&value, (const char *)figures + offset, sizeof value);
    return isfinite(value) ? value : NAN;
}

/* The last step of its path. */
static const char *key_of(enum metric_id id)
{
    const char *key = metric_table[id].key, *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

static void put_figure(struct json_sink *sink, const struct flow_figures *figures,
                       enum metric_id id)
{
    sink->figure(sink, key_of(id), read_figure(figures, offsets[id]));
}

static void put_count(struct json_sink *sink, const struct flow_figures *figures, enum metric_id id)
{
    double count = read_figure(figures, offsets[id]);
    if (isnan(count))
        sink->figure(sink, key_of(id), NAN);
    else
        sink->integer(sink, key_of(id), (json_int_t)count);
}

static void put_fates(struct json_sink *sink, const struct flow_figures *figures)
{
    put_count(sink, figures, METRIC_SENT);
    put_count(sink, figures, METRIC_DUPLICATED);
    put_count(sink, figures, METRIC_DELIVERED);
    put_count(sink, figures, METRIC_IN_FLIGHT);
    sink->open(sink, key_of(METRIC_DROPPED), JSON_OBJECT);
    for (size_t i = 0; i < figures->drop_reasons; i++)
        sink->integer(sink, fate_name(figures->reasons[i].reason),
                      (json_int_t)figures->reasons[i].amount);
    sink->close(sink, JSON_OBJECT);
    put_figure(sink, figures, METRIC_DROP_RATIO);
    put_count(sink, figures, METRIC_CORRUPTED);
    put_count(sink, figures, METRIC_RETRANSMISSIONS);
}

static void put_pattern(struct json_sink *sink, const struct flow_figures *figures)
{
    if (isnan(figures->arrivals_per_tic[0])) {
        sink->figure(sink, key_of(METRIC_ARRIVALS_PER_TIC), NAN);
    } else {
        sink->open(sink, key_of(METRIC_ARRIVALS_PER_TIC), JSON_ARRAY);
        for (size_t i = 0; i < PER_TIC_CLASSES; i++)
            sink->figure(sink, NULL, figures->arrivals_per_tic[i]);
        sink->close(sink, JSON_ARRAY);
    }
    sink->open(sink, "batch", JSON_OBJECT);
    put_count(sink, figures, METRIC_BATCH_COUNT);
    put_figure(sink, figures, METRIC_BATCH_MEAN);
    put_count(sink, figures, METRIC_BATCH_MAX);
    put_figure(sink, figures, METRIC_BATCH_PERIOD);
    sink->close(sink, JSON_OBJECT);
}

static void put_arrivals(struct json_sink *sink, const struct flow_figures *figures)
{
    put_fates(sink, figures);
    put_figure(sink, figures, METRIC_PACKETS_PER_TIC);
    put_count(sink, figures, METRIC_AIR_FRAMES);
    put_figure(sink, figures, METRIC_GOODPUT);
    distribution_write(&figures->delay_ms, key_of(METRIC_DELAY), sink);
    sink->open(sink, key_of(METRIC_DELAY_CAUSES), JSON_OBJECT);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        sink->figure(sink, cause_name(cause), figures->delay_causes_ms[cause]);
    sink->close(sink, JSON_OBJECT);
    distribution_write(&figures->gap_ms, key_of(METRIC_GAP), sink);
    put_figure(sink, figures, METRIC_JITTER);
    put_pattern(sink, figures);
}

static void put_starvation(struct json_sink *sink, const struct flow_figures *figures)
{
    distribution_write(&figures->starved_ms, key_of(METRIC_STARVED_LENGTH), sink);
    put_figure(sink, figures, METRIC_STARVED_RATIO);
    if (isnan(figures->starved_ratio)) {
        sink->figure(sink, key_of(METRIC_STARVED_CAUSES), NAN);
        return;
    }
    const struct reason_sum *shares = figures->reasons + figures->drop_reasons;
    sink->open(sink, key_of(METRIC_STARVED_CAUSES), JSON_OBJECT);
    for (size_t i = 0; i < figures->starved_causes; i++)
        sink->figure(sink, blame_name(shares[i].reason), shares[i].amount);
    sink->close(sink, JSON_OBJECT);
}

static void put_longest_starvation(struct json_sink *sink, const struct flow_figures *figures)
{
    static const char key[] = "longest_starvation";
    if (isnan(figures->spell_length_ms)) {
        sink->figure(sink, key, NAN);
        return;
    }
    json_t *cause = json_string(blame_name(figures->spell_cause));
    sink->open(sink, key, JSON_OBJECT);
    put_count(sink, figures, METRIC_SPELL_PEER);
    put_figure(sink, figures, METRIC_SPELL_START);
    put_figure(sink, figures, METRIC_SPELL_LENGTH);
    sink->scalar(sink, "cause", cause);
    put_count(sink, figures, METRIC_SPELL_PACKETS);
    sink->close(sink, JSON_OBJECT);
    json_decref(cause);
}

static void put_flow(struct json_sink *sink, const struct flow_figures *figures)
{
    sink->open(sink, NULL, JSON_OBJECT);
    put_count(sink, figures, METRIC_FROM);
    put_count(sink, figures, METRIC_TO);
    put_arrivals(sink, figures);
    put_figure(sink, figures, METRIC_LAST_GAP);
    put_figure(sink, figures, METRIC_SEND_INTERVAL);
    if (figures->dropped_while_away > 0)
        sink->integer(sink, DROPPED_WHILE_AWAY, (json_int_t)figures->dropped_while_away);
    put_starvation(sink, figures);
    put_figure(sink, figures, METRIC_CUT_OFF);
    put_longest_starvation(sink, figures);
    sink->close(sink, JSON_OBJECT);
}

json_t *traffic_json(const struct flow_figures *figures)
{
    struct tree_sink tree = tree_sink_start();
    tree.sink.open(&tree.sink, NULL, JSON_OBJECT);
    put_arrivals(&tree.sink, figures);
    put_starvation(&tree.sink, figures);
    return tree.open[0];
}

json_t *flow_json(const struct flow_figures *figures)
{
    struct tree_sink tree = tree_sink_start();
    put_flow(&tree.sink, figures);
    return tree.open[0];
}

json_t *flow_packed(struct flow_figures *figures)
{
    size_t reasons = (size_t)figures->drop_reasons + figures->starved_causes;
    figures->mark = PACKED_MARK;
    return json_stringn_nocheck((const char *)figures,
                                AT(reasons) + reasons * sizeof *figures->reasons);
}

bool flow_is_packed(const json_t *entry)
{
    return json_is_string(entry) && (uint8_t)json_string_value(entry)[0] == PACKED_MARK;
}

void packed_flow_write(const json_t *entry, struct json_sink *sink)
{
    struct flow_figures figures;
    memcpy(&figures, json_string_value(entry), json_string_length(entry));
    put_flow(sink, &figures);
}

json_t *flow_unpacked(const json_t *entry)
{
    if (!flow_is_packed(entry))
        return json_incref((json_t *)entry);
    struct tree_sink tree = tree_sink_start();
    packed_flow_write(entry, &tree.sink);
    return tree.open[0];
}

/* The fields of a distribution are in the order of their statistics' flags. */
static size_t offset_in_distribution(enum statistic statistic)
{
    return (size_t)(__builtin_ctz(statistic) - __builtin_ctz(STAT_MEAN)) * sizeof(double);
}

double packed_flow_value(const json_t *entry, struct metric metric)
{
    size_t offset = offsets[metric.id];
    if (offset && metric.statistic & metric_table[metric.id].statistics)
        return read_figure(json_string_value(entry),
                           offset + offset_in_distribution(metric.statistic));
    if (offset && !metric_table[metric.id].statistics)
        return read_figure(json_string_value(entry), offset);
    json_t *flow = flow_unpacked(entry);
    double value = metric_entry_value(metric, flow);
    json_decref(flow);
    return value;
}

double flow_dropped_while_away(const json_t *entry)
{
    return flow_is_packed(entry) ? read_figure(json_string_value(entry), AT(dropped_while_away))
                                 : json_number_value(json_object_get(entry, DROPPED_WHILE_AWAY));
}
