#include "tests/unit/unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "bench/run/csv_number.h"

static void assert_written(char *start, char *end, const char *expected)
{
    assert_int_equal(end[-1], ',');
    end[-1] = '\0';
    assert_string_equal(start, expected);
}

TEST(counts_of_every_length_agree_with_printf)
{
    char text[32], expected[32];
    for (uint64_t power = 1, digits = 1; digits <= 20; digits++, power *= 10) {
        for (uint64_t value = power - 1; value <= power + 1; value++) {
            snprintf(expected, sizeof expected, "%" PRIu64, value);
            assert_written(text, csv_put_count(text, value), expected);
        }
    }
    assert_written(text, csv_put_count(text, UINT64_MAX), "18446744073709551615");
}

TEST(times_are_exact_and_have_no_trailing_zeros)
{
    char text[32];
    assert_written(text, csv_put_time(text, 0, NS_PER_S), "0");
    assert_written(text, csv_put_time(text, 1, NS_PER_S), "0.000000001");
    assert_written(text, csv_put_time(text, 100 * NS_PER_S, NS_PER_S), "100");
    assert_written(text, csv_put_time(text, 20500000, NS_PER_MS), "20.5");
    assert_written(text, csv_put_time(text, -479000, NS_PER_MS), "-0.479");
    assert_written(text, csv_put_time(text, INT64_MIN, NS_PER_S), "-9223372036.854775808");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_of_every_length_agree_with_printf),
        cmocka_unit_test(times_are_exact_and_have_no_trailing_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
