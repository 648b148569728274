#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/core/random.h"
#include "bench/core/time.h"
#include "bench/core/units.h"

TEST(times_read_as_people_type_them)
{
    static const char *const twenty_ms[] = { "20ms",    "0.02 s",          " 20 MS ",
                                             "20000us", "20000 \xc2\xb5s", "2e1ms",
                                             ".02sec",  "+20msec",         "20\xc2\xa0ms" };
    struct error error;
    int64_t ns;
    for (size_t i = 0; i < COUNT_OF(twenty_ms); i++) {
        assert_true(parse_time(twenty_ms[i], &ns, &error));
        assert_int_equal(ns, 20 * NS_PER_MS);
    }
    assert_true(parse_time("1.5min", &ns, &error));
    assert_int_equal(ns, 90 * NS_PER_S);
    assert_true(parse_time("0", &ns, &error));
    assert_int_equal(ns, 0);
}

TEST(rates_are_bits)
{
    static const char *const megabit[] = { "1000Kbit", "1 Mbps",      "1mbit",
                                           "1 Mb/s",   "0.001GBIT/s", "1000000 bps" };
    struct error error;
    int64_t bps;
    for (size_t i = 0; i < COUNT_OF(megabit); i++) {
        assert_true(parse_rate(megabit[i], &bps, &error));
        assert_int_equal(bps, 1000000);
    }
    assert_false(parse_rate("1MB/s", &bps, &error));
    assert_non_null(strstr(error.message, "bytes"));
}

TEST(doubtful_quantities_are_refused)
{
    static const char *const wrong[] = { "20",    "",       "ms",         "0,02s", "nan s",
                                         "inf s", "0x10ms", "20 parsecs", "1e99s", "20ms 5ms",
                                         "0.1ns", "5%",     "1|s" };
    struct error error;
    int64_t value;
    double share;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_time(wrong[i], &value, &error));
    assert_false(parse_share("0.3", &share, &error));
    assert_non_null(strstr(error.message, "needs a unit"));
    assert_false(parse_count("2.5", &value, &error));
}

TEST(formatted_quantities_read_back)
{
    struct random random = random_stream(1, "units");
    struct error error;
    for (int i = 0; i < 2000; i++) {
        unsigned shift = 15 + random_below(&random, 48);
        int64_t value = (int64_t)(random_next(&random) >> shift), read;
        assert_true(parse_time(format_time(value).text, &read, &error));
        assert_int_equal(read, value);
        assert_true(parse_rate(format_rate(value).text, &read, &error));
        assert_int_equal(read, value);
    }
}

static void assert_normalises(const char *bytes, size_t size, const char *expected)
{
    struct text text = { 0 };
    text_add_bytes(&text, bytes, size);
    text_normalise(&text);
    assert_string_equal(text.data, expected);
    free(text.data);
}

TEST(saved_text_reads_like_clean_text)
{
    assert_normalises("\xef\xbb\xbfx\r\ny\rz", 9, "x\ny\nz");
    assert_normalises("\xff\xfex\0\r\0\n\0\xb5\0", 10, "x\n\xc2\xb5");
    assert_normalises("\xfe\xff\0x\xd8\x3d\xde\x00", 8, "x\xf0\x9f\x98\x80");
    assert_normalises("x\0y\0", 4, "xy");
    assert_normalises("", 0, "");
}

TEST(hints_name_the_nearest_only_if_it_is_near)
{
    struct hint near = { .wrong = "jtiter" }, far = { .wrong = "colour" };
    static const char *const names[] = { "delay", "jitter", "filter" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        hint_offer(&near, names[i]);
        hint_offer(&far, names[i]);
    }
    assert_string_equal(hint_text(&near), "did you mean 'jitter'? Valid: delay, jitter, filter");
    assert_string_equal(hint_text(&far), "valid: delay, jitter, filter");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_read_as_people_type_them),
        cmocka_unit_test(rates_are_bits),
        cmocka_unit_test(doubtful_quantities_are_refused),
        cmocka_unit_test(formatted_quantities_read_back),
        cmocka_unit_test(saved_text_reads_like_clean_text),
        cmocka_unit_test(hints_name_the_nearest_only_if_it_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
