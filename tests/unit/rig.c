#include "tests/unit/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PEERS = 16 };

struct rig rig;

static void note_sent(void *context, const struct packet_record *record, bool first)
{
    (void)context;
    (void)first;
    ++*(record->duplicate ? &rig.duplicated : &rig.sent);
}

static void note_fate(void *context, const struct packet_record *record)
{
    (void)context;
    rig.outcomes = grow(rig.outcomes, &rig.capacity, rig.count + 1, sizeof *rig.outcomes);
    struct outcome *outcome = &rig.outcomes[rig.count++];
    outcome->record = *record;
    memcpy(outcome->cause_ns, record->cause_ns, sizeof outcome->cause_ns);
    memcpy(outcome->frame, record->frame,
           record->size < sizeof outcome->frame ? record->size : sizeof outcome->frame);
    rig.fates[record->fate]++;
}

int rig_close(void **state)
{
    (void)state;
    if (rig.scenario)
        scenario_free(rig.scenario);
    free(rig.outcomes);
    rig = (struct rig){ 0 };
    return 0;
}

static bool load(const char *script, uint32_t peers, uint64_t seed, struct error *error)
{
    rig_close(NULL);
    snprintf(rig.script, sizeof rig.script, "%s", script);
    rig.options = (struct scenario_options){ .source = "rig.lua",
                                             .text = rig.script,
                                             .players = peers,
                                             .seed_given = true,
                                             .seed = seed,
                                             .real_programs = true };
    rig.scenario = scenario_load(&rig.options, NULL, error);
    return rig.scenario != NULL;
}

void rig_open_seeded(const char *script, uint32_t peers, uint64_t seed)
{
    struct error error = { 0 };
    if (load(script, peers, seed, &error))
        network_observe(rig.scenario->network,
                        (struct network_observer){ .sent = note_sent, .fate = note_fate });
    else
        fail_msg("%s\n%s", script, error.message);
}

static const char *script_for(const char *host, const char *medium)
{
    static char script[sizeof rig.script];
    snprintf(script, sizeof script, "%s peers { count = 1, on = %s }", host, medium);
    return script;
}

void rig_open(const char *medium, uint32_t peers)
{
    rig_open_seeded(script_for("", medium), peers, 1);
}

void rig_open_with_host(const char *medium, uint32_t peers)
{
    rig_open_seeded(script_for("peer {}", medium), peers, 1);
}

void rig_refuses(const char *medium, uint32_t peers, const char *mention)
{
    struct error error = { 0 };
    if (load(script_for("", medium), peers, 1, &error) || error.status != EXIT_BAD_INPUT ||
        !strstr(error.message, mention))
        fail_msg("%s gave '%s', not '%s'", medium, error.message, mention);
}

void rig_run(int64_t until_ns)
{
    assert_true(events_run(rig.scenario->events, until_ns));
}

void rig_send(int64_t at_ns, uint32_t from, uint32_t to, size_t ip_bytes)
{
    static const uint8_t zeros[9000];
    rig_run(at_ns);
    network_send_datagram(rig.scenario->network, at_ns, from, to, REFERENCE_PORT, zeros,
                          ip_bytes + ETHERNET_HEADER_BYTES - UDP4_HEADER_BYTES, NO_TICS);
}

void rig_stream(size_t count, int64_t gap_ns, size_t ip_bytes)
{
    int64_t at_ns = events_now(rig.scenario->events);
    for (size_t i = 0; i < count; i++, at_ns += gap_ns)
        rig_send(at_ns, 1, 2, ip_bytes);
    rig_run(at_ns + 3600 * NS_PER_S);
}

void rig_set(const char *key, const char *value)
{
    struct error error = { 0 };
    if (!scenario_set(rig.scenario, key, value, &error))
        fail_msg("%s=%s: %s", key, value, error.message);
}

bool rig_warned(const char *mention)
{
    for (size_t i = 0; i < rig.scenario->warnings.count; i++)
        if (strstr(rig.scenario->warnings.messages[i], mention))
            return true;
    return false;
}

struct wanted_figure {
    struct figure_sink sink;
    const char *name;
    double value;
};

static void note_figure(struct figure_sink *sink, const char *name, double value)
{
    struct wanted_figure *wanted = (struct wanted_figure *)sink;
    if (strcmp(name, wanted->name) == 0)
        wanted->value = value;
}

double rig_figure(const char *name)
{
    struct wanted_figure wanted = { { note_figure }, name, NAN };
    struct medium *medium = network_medium(rig.scenario->network, 0);
    medium->kind->report(medium, events_now(rig.scenario->events), &wanted.sink);
    return wanted.value;
}

const struct outcome *rig_outcome(uint64_t id)
{
    size_t i = 0;
    while (i < rig.count && rig.outcomes[i].record.id != id)
        i++;
    assert_in_range(i + 1, 1, rig.count);
    return &rig.outcomes[i];
}

static double delay_ms(const struct packet_record *record)
{
    return time_to_ms(record->at_ns - record->sent_ns);
}

double rig_delay_ms(uint64_t id)
{
    assert_int_equal(rig_outcome(id)->record.fate, FATE_DELIVERED);
    return delay_ms(&rig_outcome(id)->record);
}

double rig_share(enum fate fate)
{
    return (double)rig.fates[fate] / (double)rig.sent;
}

size_t rig_overtaken(void)
{
    uint64_t latest[MOST_PEERS][MOST_PEERS][2] = { 0 };
    size_t overtaken = 0;
    for (size_t i = 0; i < rig.count; i++) {
        const struct packet_record *record = &rig.outcomes[i].record;
        uint64_t *id = &latest[record->from][record->to][record->broadcast];
        if (record->fate == FATE_DELIVERED && record->id < *id)
            overtaken++;
        else if (record->fate == FATE_DELIVERED)
            *id = record->id;
    }
    return overtaken;
}

double rig_loss_run(void)
{
    double runs = 0;
    uint64_t next_id = 0;
    for (size_t i = 0; i < rig.count; i++) {
        const struct packet_record *record = &rig.outcomes[i].record;
        if (record->fate == DROP_LOSS) {
            runs += record->id != next_id;
            next_id = record->id + 1;
        }
    }
    return (double)rig.fates[DROP_LOSS] / runs;
}

struct delays rig_delays(void)
{
    struct delays delays = { .least = INFINITY };
    double count = (double)rig.fates[FATE_DELIVERED], squares = 0, products = 0, last = 0;
    for (size_t i = 0; i < rig.count; i++) {
        if (rig.outcomes[i].record.fate != FATE_DELIVERED)
            continue;
        double ms = delay_ms(&rig.outcomes[i].record);
        delays.mean += ms / count;
        delays.least = fmin(delays.least, ms);
        delays.most = fmax(delays.most, ms);
        squares += ms * ms / count;
        products += ms * last / (count - 1);
        last = ms;
    }
    double variance = fmax(0, squares - delays.mean * delays.mean);
    delays.deviation = sqrt(variance);
    delays.correlation = variance > 0 ? (products - delays.mean * delays.mean) / variance : 0;
    return delays;
}

double rig_share_within_ms(double most_ms)
{
    double within = 0;
    for (size_t i = 0; i < rig.count; i++)
        within += rig.outcomes[i].record.fate == FATE_DELIVERED &&
                  delay_ms(&rig.outcomes[i].record) <= most_ms;
    return within / (double)rig.fates[FATE_DELIVERED];
}
