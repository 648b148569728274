/* Reading Mahimahi traces. */
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/core/trace.h"
#include "tests/unit/unit.h"

TEST(what_editors_add_changes_nothing)
{
    static const char *const texts[] = { "0\n5\n5\n20\n", "0\n5\n5\n20", "0\r\n5\r\n5\r\n20\r\n",
                                         "\357\273\2770\n  5\n5 \n20\n\n\n" };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct trace trace;
        assert_true(trace_parse("t", texts[i], strlen(texts[i]), &trace, &(struct error){ 0 }));
        assert_int_equal(trace.count, 4);
        assert_memory_equal(trace.times_ms, ((uint32_t[]){ 0, 5, 5, 20 }), 4 * sizeof(uint32_t));
        free(trace.times_ms);
    }
}

TEST(errors_name_the_line)
{
    static const char *const cases[][2] = {
        { "", "t:1: the trace is empty" },
        { "1\n\n2\n", "t:2: an empty line" },
        { "1\n2.5\n", "t:2: '2.5'" },
        { "# rate\n1\n", "t:1: '# rate'" },
        { "-1\n1\n", "t:1: '-1'" },
        { "1\n2 3\n", "t:2: '2 3'" },
        { "1\n9\n8\n", "t:3: 8 comes after 9" },
        { "0\n0\n", "t:2: the trace takes no time" },
        { "99999999999999999999999\n", "t:1: the time is past" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = { 0 };
        struct trace trace;
        if (trace_parse("t", cases[i][0], strlen(cases[i][0]), &trace, &error) ||
            !text_starts(error.message, cases[i][1]))
            fail_msg("case %zu gave '%s'", i, error.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_editors_add_changes_nothing),
        cmocka_unit_test(errors_name_the_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
