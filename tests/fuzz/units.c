/* Quantities as people type them. What is read must read back from its own formatting. */
#include "bench/core/units.h"

#include <math.h>

#include "tests/fuzz/fuzz.h"

static void check_same(bool parsed, double before, double after)
{
    if (!parsed || !(fabs(after - before) <= fabs(before) * 1e-5 + 1e-9))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_copy_part((const char *)data, size);
    struct error error = { 0 };
    int64_t whole = 0, again = 0;
    double number;
    bool on;
    if (checked(parse_time(text, &whole, &error), &error) && fabs((double)whole) < 1e17) {
        bool parsed = parse_time(format_time(whole).text, &again, &error);
        check_same(parsed, (double)whole, (double)again);
    }
    if (checked(parse_rate(text, &whole, &error), &error) && whole >= 0 && (double)whole < 1e17) {
        bool parsed = parse_rate(format_rate(whole).text, &again, &error);
        check_same(parsed, (double)whole, (double)again);
    }
    if (checked(parse_share(text, &number, &error), &error) && !isfinite(number))
        abort();
    if (checked(parse_frequency(text, &number, &error), &error) && !isfinite(number))
        abort();
    if (checked(parse_number(text, &number, &error), &error) && !isfinite(number))
        abort();
    checked(parse_bytes(text, &whole, &error), &error);
    checked(parse_count(text, &whole, &error), &error);
    checked(parse_switch(text, &on, &error), &error);
    free(text);
    return 0;
}
