#include "bench/core/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/core/time.h"

struct unit {
    const char *spellings; /* each between bars, in lower case */
    double scale;
};

struct dimension {
    const char *noun;
    const char *example;
    const struct unit *units; /* ends with NULL spellings */
};

static const struct dimension times = { "time", "20ms or 1.5s (ns, us, ms, s, min, h)",
                                        (const struct unit[]){
                                            { "|ns|nsec|", 1 },
                                            { "|us|usec|usecs|\xc2\xb5s|\xce\xbcs|microseconds|",
                                              1e3 },
                                            { "|ms|msec|msecs|millisecond|milliseconds|", 1e6 },
                                            { "|s|sec|secs|second|seconds|", 1e9 },
                                            { "|m|min|mins|minute|minutes|", 60e9 },
                                            { "|h|hr|hour|hours|", 3600e9 },
                                            { "|d|day|days|", 86400e9 },
                                            { 0 },
                                        } };

static const struct dimension rates = { "rate",
                                        "54Mbit or 384kbit (bits a second: bit, kbit, Mbit, Gbit)",
                                        (const struct unit[]){
                                            { "|bit|bits|bps|b/s|bit/s|bits/s|baud|", 1 },
                                            { "|kbit|kbits|kbps|kb/s|kbit/s|kbits/s|", 1e3 },
                                            { "|mbit|mbits|mbps|mb/s|mbit/s|mbits/s|", 1e6 },
                                            { "|gbit|gbits|gbps|gb/s|gbit/s|gbits/s|", 1e9 },
                                            { "|kibit|kibit/s|", 0x1p10 },
                                            { "|mibit|mibit/s|", 0x1p20 },
                                            { "|gibit|gibit/s|", 0x1p30 },
                                            { 0 },
                                        } };

static const struct dimension sizes = { "size", "1500 or 64KiB (bytes: B, kB, KiB, MB, MiB)",
                                        (const struct unit[]){
                                            { "||b|byte|bytes|", 1 },
                                            { "|kb|", 1e3 },
                                            { "|kib|", 0x1p10 },
                                            { "|mb|", 1e6 },
                                            { "|mib|", 0x1p20 },
                                            { 0 },
                                        } };

static const struct dimension shares = { "percentage", "5% or 0.1%",
                                         (const struct unit[]){
                                             { "|%|percent|", 1 }, { "|ppm|", 1e-4 }, { 0 } } };
static const struct dimension frequencies = {
    "frequency", "35 or 60Hz", (const struct unit[]){ { "||hz|/s|", 1 }, { "|khz|", 1e3 }, { 0 } }
};
static const struct unit no_unit[] = { { "||", 1 }, { 0 } };
static const struct dimension counts = { "whole number", "4", no_unit };
static const struct dimension numbers = { "number", "2 or 0.5", no_unit };

/* Passes over spaces, the no-break and thin ones that pasted text holds included. */
static const char *skip_spaces(const char *text)
{
    for (;;) {
        if (*text && strchr(" \t\r\n", *text))
            text++;
        else if (text_starts(text, "\xc2\xa0"))
            text += 2;
        else if (text_starts(text, "\xe2\x80\xaf") || text_starts(text, "\xe2\x80\x89"))
            text += 3;
        else
            return text;
    }
}

/* The rest of the text as "|unit|", in lower case and without spaces. */
static void spell_unit(const char *text, char *spelling, size_t size)
{
    size_t length = 0;
    spelling[length++] = '|';
    for (text = skip_spaces(text); *text && length + 2 < size; text = skip_spaces(text + 1)) {
        int letter = *text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text;
        spelling[length++] = (char)(letter == '|' ? '?' : letter);
    }
    spelling[length++] = '|';
    spelling[length] = '\0';
}

static bool parse(const char *text, const struct dimension *dimension, double *value,
                  struct error *error)
{
    const char *start = skip_spaces(text);
    char *end;
    double number = strtod(start, &end);
    size_t length = (size_t)(end - start);
    /* strtod also takes "nan", "inf" and hexadecimal. */
    if (!length || strspn(start, "+-.0123456789eE") < length)
        return fail(error, "'%.80s' is not a %s; write it like %s", text, dimension->noun,
                    dimension->example);
    if (end[0] == ',' && end[1] >= '0' && end[1] <= '9')
        return fail(error,
                    "'%.80s' holds a comma; write a decimal point, and no separator of "
                    "thousands",
                    text);

    char spelling[32];
    spell_unit(end, spelling, sizeof spelling);
    bool bare = strcmp(spelling, "||") == 0;
    const struct unit *unit = dimension->units;
    while (unit->spellings && !strstr(unit->spellings, spelling))
        unit++;
    if (!unit->spellings && !bare)
        return fail(error, "'%.80s' is not a %s: unknown unit '%.20s'; write it like %s", text,
                    dimension->noun, skip_spaces(end), dimension->example);
    if (!unit->spellings && number != 0)
        return fail(error, "'%.80s' needs a unit; write it like %s", text, dimension->example);

    *value = number * unit->scale;
    return fabs(*value) < 4e18 || fail(error, "'%.80s' is too large", text);
}

static bool parse_rounded(const char *text, const struct dimension *dimension, int64_t *value,
                          struct error *error)
{
    double number;
    if (!parse(text, dimension, &number, error))
        return false;
    *value = llround(number);
    if (dimension == &counts || dimension == &sizes ? fabs(number - round(number)) > 1e-6
                                                    : number != 0 && *value == 0)
        return fail(error, "'%.80s' is too fine a %s; write it like %s", text, dimension->noun,
                    dimension->example);
    return true;
}

bool parse_time(const char *text, int64_t *ns, struct error *error)
{
    return parse_rounded(text, &times, ns, error);
}

bool parse_rate(const char *text, int64_t *bps, struct error *error)
{
    if (strstr(text, "B/s") || strstr(text, "Bps"))
        return fail(error, "'%.80s' looks like bytes a second; write bits, like %s", text,
                    rates.example);
    return parse_rounded(text, &rates, bps, error);
}

bool parse_bytes(const char *text, int64_t *bytes, struct error *error)
{
    return parse_rounded(text, &sizes, bytes, error);
}

bool parse_count(const char *text, int64_t *count, struct error *error)
{
    /* A double would round a large seed. */
    const char *start = skip_spaces(text);
    size_t digits = strspn(start, "0123456789");
    if (digits && digits <= 18 && !*skip_spaces(start + digits)) {
        *count = strtoll(start, NULL, 10);
        return true;
    }
    return parse_rounded(text, &counts, count, error);
}

bool parse_share(const char *text, double *share, struct error *error)
{
    if (!parse(text, &shares, share, error))
        return false;
    *share /= 100;
    return true;
}

bool parse_frequency(const char *text, double *hz, struct error *error)
{
    return parse(text, &frequencies, hz, error);
}

bool parse_number(const char *text, double *number, struct error *error)
{
    return parse(text, &numbers, number, error);
}

bool parse_switch(const char *text, bool *on, struct error *error)
{
    char spelling[16];
    spell_unit(text, spelling, sizeof spelling);
    *on = strstr("|true|on|yes|1|", spelling) != NULL;
    return *on || strstr("|false|off|no|0|", spelling) ||
           fail(error, "'%.80s' is neither true nor false", text);
}

static struct quantity format(double value, const char *unit)
{
    struct quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.15g%s", value, unit);
    return quantity;
}

struct quantity format_time(int64_t ns)
{
    double size = fabs((double)ns);
    if (size >= 1e9)
        return format(time_to_s(ns), "s");
    if (size >= 1e6 || ns == 0)
        return format(time_to_ms(ns), "ms");
    return size >= 1e3 ? format((double)ns / 1e3, "us") : format((double)ns, "ns");
}

struct quantity format_rate(int64_t bps)
{
    static const char *const units[] = { "bit", "kbit", "Mbit", "Gbit" };
    size_t step = 0;
    double scale = 1;
    for (; step + 1 < COUNT_OF(units) && (double)bps >= scale * 1000; step++)
        scale *= 1000;
    return format((double)bps / scale, units[step]);
}

struct quantity format_share(double share)
{
    return format(share * 100, "%");
}
