/* netem's option strings. */
#include "bench/media/link/netem.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_copy_part((const char *)data, size);
    struct error error = { 0 };
    struct warnings warnings = { 0 };
    struct netem netem;
    if (checked(netem_parse(text, &netem, &error), &error))
        netem_warn(&netem, &warnings);
    warnings_clear(&warnings);
    free(text);
    return 0;
}
