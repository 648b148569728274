#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "bench/os/gzip_writer.h"

/* Of an odd size, so that pieces straddle the end of the ring. */
enum { PIECE_NUMBERS = 17001, PIECES = 300 };

static uint32_t piece[PIECE_NUMBERS];

static void fill(uint32_t *numbers, uint32_t number)
{
    for (uint32_t i = 0; i < PIECE_NUMBERS; i++)
        numbers[i] = number * PIECE_NUMBERS + i;
}

/* This outruns the child, which then changes between compressing and storing. */
TEST(a_hurried_writer_keeps_every_byte)
{
    FILE *file = tmpfile();
    struct gzip_writer *writer = gzip_writer_start(fileno(file), true);
    for (uint32_t number = 0; number < PIECES; number++) {
        fill(piece, number);
        assert_int_equal(gzip_writer_add(writer, piece, sizeof piece), 0);
    }
    assert_int_equal(gzip_writer_finish(writer), 0);

    static uint32_t found[PIECE_NUMBERS];
    lseek(fileno(file), 0, SEEK_SET);
    gzFile packed = gzdopen(dup(fileno(file)), "r");
    for (uint32_t number = 0; number < PIECES; number++) {
        fill(piece, number);
        assert_int_equal(gzread(packed, found, sizeof found), sizeof found);
        assert_memory_equal(found, piece, sizeof piece);
    }
    assert_int_equal(gzread(packed, found, 1), 0);
    assert_int_equal(gzclose(packed), Z_OK);
    fclose(file);
}

TEST(the_childs_failure_comes_back)
{
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    if (full < 0)
        skip();
    struct gzip_writer *writer = gzip_writer_start(full, false);
    assert_int_equal(gzip_writer_finish(writer), ENOSPC);
    close(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hurried_writer_keeps_every_byte),
        cmocka_unit_test(the_childs_failure_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
