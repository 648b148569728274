/* A link's delay_quantiles and replay, and what it then draws from them. */
#include "bench/media/link/samples.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_copy_part((const char *)data, size);
    struct error error = { 0 };
    struct samples samples;
    if (checked(quantiles_parse(text, &samples, &error), &error)) {
        if (quantiles_at(&samples, 0) < 0 ||
            quantiles_at(&samples, 0.999999) < quantiles_at(&samples, 0.5))
            abort();
        free(samples.items);
    }
    if (checked(replay_parse(text, &samples, &error), &error)) {
        for (int64_t at_ns = 0; at_ns < INT64_C(1) << 50; at_ns = 7 * at_ns + 1) {
            if (replay_at(&samples, at_ns) < SAMPLE_LOST)
                abort();
        }
        free(samples.items);
    }
    free(text);
    return 0;
}
