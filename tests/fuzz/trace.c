/* Mahimahi traces, as a link reads them and as `analyze` does. */
#include "bench/core/trace.h"
#include "tests/fuzz/analysis.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = { 0 };
    struct trace trace;
    if (checked(trace_parse("trace", (const char *)data, size, &trace, &error), &error)) {
        if (trace.times_ms[trace.count - 1] == 0)
            abort();
        free(trace.times_ms);
    }
    return fuzz_analysis(data, size);
}
