/*
 * Numbers for the logs, each followed by a comma. A live run logs every packet between two
 * deliveries, and printf would cost more than forwarding it. These return the end.
 */
#ifndef LAGBENCH_RUN_CSV_NUMBER_H
#define LAGBENCH_RUN_CSV_NUMBER_H

#include <stdint.h>
#include <string.h>

#include "bench/core/time.h"

#define CSV_TENS(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"

/* The last `count` digits, two at a time. */
static inline char *csv_put_digits(char *at, uint64_t value, int count)
{
    static const char pairs[] = CSV_TENS("0") CSV_TENS("1") CSV_TENS("2") CSV_TENS("3")
        CSV_TENS("4") CSV_TENS("5") CSV_TENS("6") CSV_TENS("7") CSV_TENS("8") CSV_TENS("9");
    int left = count;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(at + left - 2, pairs + value % 100 * 2, 2);
    if (left)
        *at = (char)('0' + value % 10);
    return at + count;
}

static inline char *csv_put_count(char *at, uint64_t value)
{
    if (value < 10) {
        *at++ = (char)('0' + value);
    } else {
        int count = 2;
        for (uint64_t limit = 10, tenth = value / 10; limit <= tenth; limit *= 10)
            count++;
        at = csv_put_digits(at, value, count);
    }
    *at = ',';
    return at + 1;
}

/* Exactly, in NS_PER_S or NS_PER_MS, with no trailing zeros. */
static inline char *csv_put_time(char *at, int64_t time_ns, int64_t unit_ns)
{
    if (time_ns == 0)
        return csv_put_count(at, 0);
    if (time_ns < 0)
        *at++ = '-';
    uint64_t size = time_ns < 0 ? 0 - (uint64_t)time_ns : (uint64_t)time_ns;
    uint64_t fraction = size % (uint64_t)unit_ns;
    at = csv_put_count(at, size / (uint64_t)unit_ns);
    if (fraction == 0)
        return at;
    at[-1] = '.';
    at = csv_put_digits(at, fraction, unit_ns == NS_PER_S ? 9 : 6);
    while (at[-1] == '0')
        at--;
    *at = ',';
    return at + 1;
}

static inline char *csv_put_empty(char *at)
{
    *at = ',';
    return at + 1;
}

#endif
