#include "tests/unit/unit.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "bench/core/spool.h"

enum { PIECES = 130, PIECE_BYTES = 100003, TOTAL_BYTES = PIECES * PIECE_BYTES };

/* Returns how many of the bytes went to the file. */
static uint64_t add_and_read_back(void)
{
    static char bytes[TOTAL_BYTES], again[TOTAL_BYTES];
    struct spool spool = { 0 };
    for (size_t i = 0; i < TOTAL_BYTES; i++)
        bytes[i] = (char)(i % 251);
    for (size_t at = 0; at < TOTAL_BYTES; at += PIECE_BYTES)
        assert_int_equal(spool_add(&spool, bytes + at, PIECE_BYTES).offset, at);
    const struct byte_range ranges[] = { { 0, TOTAL_BYTES }, { 7, 1000 }, { TOTAL_BYTES - 9, 9 } };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        memset(again, 0, ranges[i].size);
        assert_true(spool_read(&spool, ranges[i], again));
        assert_true(memcmp(again, bytes + ranges[i].offset, ranges[i].size) == 0);
    }
    uint64_t filed_bytes = spool.filed_bytes;
    spool_release(&spool);
    return filed_bytes;
}

static void most_of_it_leaves_memory(void **state)
{
    (void)state;
    setenv("TMPDIR", "/tmp", 1);
    assert_in_range(add_and_read_back(), TOTAL_BYTES * 2 / 3, TOTAL_BYTES);
}

static void nothing_is_lost_without_a_folder(void **state)
{
    (void)state;
    setenv("TMPDIR", "/dev/null/absent", 1);
    assert_int_equal(add_and_read_back(), 0);
}

static void nothing_is_lost_when_the_disk_fills(void **state)
{
    (void)state;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setenv("TMPDIR", "/tmp", 1);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ TOTAL_BYTES / 2, usual.rlim_max });
    uint64_t filed_bytes = add_and_read_back();
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_in_range(filed_bytes, 1, TOTAL_BYTES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(most_of_it_leaves_memory),
        cmocka_unit_test(nothing_is_lost_without_a_folder),
        cmocka_unit_test(nothing_is_lost_when_the_disk_fills),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
