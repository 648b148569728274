/* Time is int64_t nanoseconds from the start of a run. */
#ifndef LAGBENCH_CORE_TIME_H
#define LAGBENCH_CORE_TIME_H

#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define TIME_NEVER INT64_MAX
#define TIME_UNKNOWN INT64_MIN

static inline double time_to_ms(int64_t ns)
{
    return (double)ns / 1e6;
}

static inline double time_to_s(int64_t ns)
{
    return (double)ns / 1e9;
}

static inline int64_t time_min(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

static inline int64_t time_max(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

/* For a length of 0 or more. TIME_NEVER if that is too late to count. */
static inline int64_t time_after(int64_t at_ns, int64_t length_ns)
{
    return at_ns > TIME_NEVER - length_ns ? TIME_NEVER : at_ns + length_ns;
}

/* How long `bits` (at most 9e9) take at `rate_bps`, rounded up so that nothing is early. */
static inline int64_t time_to_send(int64_t bits, int64_t rate_bps)
{
    return (bits * NS_PER_S + rate_bps - 1) / rate_bps;
}

#endif
