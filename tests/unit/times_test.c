#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "bench/core/random.h"
#include "probes/analyze/diagnoses/times.h"

enum { MOST = 5000, SHAPES = 6 };

static int ascending(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* Any value at all, jitter, many equals, all equal, falling, and a hill. */
static int64_t time_at(int shape, size_t index, size_t count)
{
    uint64_t draw = random_mix(index * MOST + count);
    int64_t left = (int64_t)(count - index), place = (int64_t)index;
    const int64_t shapes[SHAPES] = {
        (int64_t)draw, (int64_t)(draw % 8000000),  (int64_t)(draw % 3) - 1, 7,
        left,          place < left ? place : left
    };
    return shapes[shape];
}

static void check(int shape, size_t count)
{
    static int64_t expected[MOST];
    struct times sorted = { 0 }, mixed = times_with_room(count / 2);
    for (size_t i = 0; i < count; i++) {
        expected[i] = time_at(shape, i, count);
        times_add(&sorted, expected[i]);
        times_add(&mixed, expected[i]);
    }
    qsort(expected, count, sizeof *expected, ascending);
    times_sort(&sorted);
    assert_true(memcmp(sorted.ns, expected, count * sizeof *expected) == 0);
    for (size_t percent = 5; percent <= 100; percent += 19)
        assert_int_equal(times_select(&mixed, (double)percent / 100),
                         expected[(percent * count + 99) / 100 - 1]);
    assert_int_equal(times_take_median(&mixed), expected[(count - 1) / 2]);
    free(sorted.ns);
}

static void sorting_and_selecting_agree_with_qsort(void **state)
{
    (void)state;
    for (int shape = 0; shape < SHAPES; shape++)
        for (size_t count = 1; count <= MOST; count += 1 + count / 3)
            check(shape, count);
    assert_int_equal(times_take_median(&(struct times){ 0 }), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(sorting_and_selecting_agree_with_qsort) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
