/* What the script of a run's or an analysis's page draws from. */
#include <stdlib.h>

#include "probes/judge/run_findings.h"
#include "probes/measure/flow_figures.h"
#include "probes/measure/json.h"
#include "reports/figures.h"
#include "reports/outline.h"

enum { MOST_PEERS = 32, MOST_MEDIA = 32, MOST_EVENTS = 300, EVENT_BYTES = 160 };

static json_t *pick(const json_t *list, size_t most, const char *const *keys)
{
    json_t *picked = json_array();
    for (size_t i = 0; i < json_array_size(list) && i < most; i++) {
        json_t *item = json_object();
        for (const char *const *key = keys; *key; key++)
            json_object_set(item, *key, json_object_get(json_array_get(list, i), *key));
        json_array_append_new(picked, item);
    }
    return picked;
}

/* A capture's series number the ends of its flows; this gives their addresses. */
static json_t *endpoint_names(const json_t *result)
{
    static const char *const ends[][2] = { { "from", "from_endpoint" }, { "to", "to_endpoint" } };
    json_t *names = json_object(), *flow;
    size_t index;
    json_array_foreach(json_object_get(result, "flows"), index, flow)
        for (size_t end = 0; end < 2; end++)
            if (json_is_string(json_object_get(flow, ends[end][0])))
                json_object_set(names, show_number(json_figure_at(flow, ends[end][1])).text,
                                json_object_get(flow, ends[end][0]));
    return names;
}

static json_t *brief_events(const json_t *events)
{
    json_t *brief = json_array();
    for (size_t i = 0; i < json_array_size(events); i++) {
        if (i >= MOST_EVENTS && !json_is_true(json_at(json_array_get(events, i), "mark")))
            continue;
        char text[EVENT_BYTES];
        snprintf(text, sizeof text, "%s", json_text_at(json_array_get(events, i), "text"));
        json_array_append_new(
            brief, json_pack("{so so}", "at_s",
                             json_figure(json_figure_at(json_array_get(events, i), "at_s")), "text",
                             json_text(text)));
    }
    return brief;
}

static json_t *worst_starvation(const json_t *result)
{
    json_t *flow = flow_unpacked(most_starved_flow(result, 1));
    json_t *starvation = json_incref(json_object_get(flow, "longest_starvation"));
    json_decref(flow);
    return starvation;
}

json_t *timeline_plot_data(const struct findings *findings)
{
    static const char *const peer_keys[] = { "peer", "stall_ratio", "stall_causes", NULL };
    static const char *const medium_keys[] = { "name", "kind", "peers", "uplink", NULL };
    const json_t *result = findings->result, *peers = json_object_get(result, "peers");
    size_t media = json_array_size(json_object_get(result, "media"));
    return json_pack(
        "{sO? sI so sI so so so sb sb sO? so?}", "series",
        json_object_size(findings->series) ? findings->series : NULL, "media_omitted",
        (json_int_t)(media > MOST_MEDIA ? media - MOST_MEDIA : 0), "peers",
        pick(peers, MOST_PEERS, peer_keys), "peer_count", (json_int_t)json_array_size(peers),
        "media", pick(json_object_get(result, "media"), MOST_MEDIA, medium_keys), "events",
        brief_events(json_object_get(result, "events")), "names", endpoint_names(result),
        "round_trip", delay_is_round_trip(result), "reference_peers",
        json_is_string(json_object_get(result, "topology")), "stalls",
        json_at(result, "game.worst_stalls"), "worst_starvation", worst_starvation(result));
}
