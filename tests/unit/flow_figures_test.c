#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/flow_figures.h"
#include "probes/measure/json.h"
#include "probes/measure/recorder.h"

#define TIC_NS (10 * NS_PER_MS)

static void assert_written_as_by_jansson(const json_t *ours, const json_t *theirs, size_t flags)
{
    char *text = NULL, *expected = json_dumps(theirs, flags);
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    json_write(ours, stream, flags);
    fclose(stream);
    assert_string_equal(text, expected);
    free(text);
    free(expected);
}

static json_t *awkward_numbers(void)
{
    static const double edges[] = { 0,
                                    1,
                                    0.5,
                                    0.1,
                                    1e-4,
                                    1e-5,
                                    0.00009999999999996,
                                    9.9999999999996,
                                    999999999.6,
                                    99999999999.96,
                                    1e11,
                                    1e12,
                                    1e300,
                                    5e-324,
                                    0.1234567890125 };
    json_t *numbers =
        json_pack("[III]", (json_int_t)0, (json_int_t)INT64_MIN, (json_int_t)INT64_MAX);
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        json_array_append_new(numbers,
                              json_pack("[ffff]", edges[i], -edges[i], nextafter(edges[i], 0),
                                        nextafter(edges[i], INFINITY)));
    struct random random = { 1 };
    for (int i = 0; i < 10000; i++) {
        double scale = pow(10, (double)random_below(&random, 22) - 7);
        json_array_append_new(numbers, json_real(scale * random_unit(&random)));
        /* Half of these lie next to a tie, at nine digits or at twelve. */
        double digits = floor((i % 2 ? 1e9 : 1e12) * random_unit(&random)) + 0.5;
        json_array_append_new(numbers, json_real(digits / 1e7));
    }
    return numbers;
}

TEST(text_is_written_as_jansson_writes_it)
{
    static const size_t flags[] = { RESULT_JSON_FLAGS, JSON_COMPACT | JSON_REAL_PRECISION(12),
                                    JSON_COMPACT | JSON_REAL_PRECISION(9), 0 };
    char *long_text = allocate(40001, 1);
    memset(long_text, 'x', 40000);
    json_t *json = json_pack("{so s{} s[] s[{}[]{sn}] sb sb ss ss}", "numbers", awkward_numbers(),
                             "", "é", "nested", "null", "quote\"", 1, "line\n\\", 0, "text",
                             "\t\x01</\"é", long_text, long_text);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        assert_written_as_by_jansson(json, json, flags[i]);
    json_decref(json);
    free(long_text);
}

/* To peer 2 all is well. Peer 3 loses some, starves, and is cut off. Peer 4 gets nothing. */
static enum fate fate_of(uint32_t to, int64_t tic)
{
    if (to == 2)
        return FATE_DELIVERED;
    if (to == 4 || tic >= 700 || tic / 50 == 4)
        return DROP_OUTAGE;
    return tic % 7 ? FATE_DELIVERED : DROP_LOSS;
}

static json_t *play_flows(bool packed)
{
    struct recorder *recorder = recorder_new(&(struct recorder_setup){
        .peer_count = 4, .tic_period_ns = TIC_NS, .packs_flows = packed });
    struct random random = { 1 };
    for (int64_t tic = 0; tic < 1000; tic++) {
        for (uint32_t to = 2; to <= 4; to++) {
            int64_t cause_ns[CAUSE_COUNT] = { random_time(&random, TIC_NS) };
            struct packet_record record = { .from = 1,
                                            .to = to,
                                            .sent_ns = tic * TIC_NS,
                                            .at_ns = tic * TIC_NS,
                                            .payload_size = 100,
                                            .cause_ns = cause_ns };
            recorder_sent(recorder, &record, true);
            record.at_ns += cause_ns[CAUSE_WIRE];
            record.fate = fate_of(to, tic);
            recorder_fate(recorder, &record);
        }
    }
    struct findings findings = { json_object(), json_object() };
    recorder_finish(recorder, 1000 * TIC_NS, &findings);
    recorder_free(recorder);
    json_t *flows = json_incref(json_object_get(findings.result, "flows"));
    json_decref(findings.result);
    json_decref(findings.series);
    return flows;
}

TEST(a_packed_flow_reads_and_is_written_as_its_object)
{
    json_t *packed = play_flows(true), *objects = play_flows(false), *object;
    assert_written_as_by_jansson(packed, objects, RESULT_JSON_FLAGS);
    assert_near(ENTRY_VALUE(json_array_get(packed, 1), METRIC_CUT_OFF), 7, 0.02);

    size_t index, count;
    struct metric *metrics = metrics_of_scope(OF_FLOW, true, &count);
    json_array_foreach(objects, index, object) {
        assert_true(flow_is_packed(json_array_get(packed, index)));
        for (size_t i = 0; i < count; i++) {
            double value = metric_entry_value(metrics[i], json_array_get(packed, index));
            double expected = metric_entry_value(metrics[i], object);
            if (value != expected && !(isnan(value) && isnan(expected)))
                fail_msg("%s is %g, not %g", metric_path(metrics[i], OF_FLOW).text, value,
                         expected);
        }
    }
    free(metrics);
    json_decref(packed);
    json_decref(objects);
}

TEST(a_block_gives_back_any_arrivals)
{
    struct arrival_block block = { 0 };
    struct random random = { 1 };
    for (int round = 0; round < 8; round++) {
        struct flow_arrival given[BLOCK_ARRIVALS], read[BLOCK_ARRIVALS];
        for (size_t i = 0; i < BLOCK_ARRIVALS; i++) {
            given[i].at_ns = (int64_t)(random_next(&random) >> 8 * round);
            given[i].delay_ns = i % 5 ? (int64_t)(random_next(&random) >> i % 64) : TIME_UNKNOWN;
            arrival_block_add(&block, given[i]);
        }
        assert_int_equal(arrival_block_read(&block, read), BLOCK_ARRIVALS);
        assert_memory_equal(read, given, sizeof given);
        arrival_block_clear(&block);
    }
    for (int64_t i = 0; i < BLOCK_ARRIVALS; i++)
        arrival_block_add(&block, (struct flow_arrival){ NS_PER_S + i * TIC_NS, NS_PER_MS });
    assert_in_range(block.used, BLOCK_ARRIVALS, BLOCK_ARRIVALS + 16);
    free(block.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_written_as_jansson_writes_it),
        cmocka_unit_test(a_packed_flow_reads_and_is_written_as_its_object),
        cmocka_unit_test(a_block_gives_back_any_arrivals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
