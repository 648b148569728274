#include "bench/media/link/tc_units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct tc_unit {
    const char *name;
    double scale;
};

static const struct tc_unit times[] = {
    { "", 1 },       { "ns", 1 },      { "nsec", 1 },   { "nsecs", 1 },  { "us", 1e3 },
    { "usec", 1e3 }, { "usecs", 1e3 }, { "ms", 1e6 },   { "msec", 1e6 }, { "msecs", 1e6 },
    { "s", 1e9 },    { "sec", 1e9 },   { "secs", 1e9 }, { 0 },
};
static const struct tc_unit rates[] = {
    { "", 1 },           { "bit", 1 },        { "kbit", 1e3 },     { "mbit", 1e6 },
    { "gbit", 1e9 },     { "tbit", 1e12 },    { "kibit", 0x1p10 }, { "mibit", 0x1p20 },
    { "gibit", 0x1p30 }, { "tibit", 0x1p40 }, { "bps", 8 },        { "kbps", 8e3 },
    { "mbps", 8e6 },     { "gbps", 8e9 },     { "tbps", 8e12 },    { "kibps", 0x1p13 },
    { "mibps", 0x1p23 }, { "gibps", 0x1p33 }, { "tibps", 0x1p43 }, { 0 },
};
static const struct tc_unit sizes[] = {
    { "", 1 },         { "b", 1 },         { "k", 0x1p10 },    { "kb", 0x1p10 },
    { "m", 0x1p20 },   { "mb", 0x1p20 },   { "g", 0x1p30 },    { "gb", 0x1p30 },
    { "kbit", 0x1p7 }, { "mbit", 0x1p17 }, { "gbit", 0x1p27 }, { 0 },
};
static const struct tc_unit shares[] = { { "", 0.01 }, { "%", 0.01 }, { 0 } };
static const struct tc_unit plain[] = { { "", 1 }, { 0 } };

static const struct {
    const struct tc_unit *units;
    double least, most;
    const char *expected;
} quantities[] = {
    [TC_TIME] = { times, 0, 3600e9, "a time of up to an hour, such as 20ms (s, ms, us, ns)" },
    [TC_RATE] = { rates, 0, 1e13, "a rate of up to 10tbit, such as 512kbit (bit, kbit, mbit)" },
    [TC_SHARE] = { shares, 0, 1, "a percentage from 0% to 100%" },
    [TC_SIZE] = { sizes, 0, 0x1p32, "a size of up to 4gb, such as 1500 or 64kb" },
    [TC_COUNT] = { plain, 0, 0x1p32, "a whole number from 0 to 4294967296" },
    [TC_OVERHEAD] = { plain, -65535, 65535, "a whole number of bytes from -65535 to 65535" },
    [TC_CELL] = { plain, 0, 5000, "a whole number of bytes from 0 to 5000" },
};

bool tc_parse(const char *word, enum tc_quantity quantity, double *value, const char **unit,
              struct error *error)
{
    char *end;
    double number = strtod(word, &end);
    *unit = end;
    /* strtod also takes "nan", "inf" and hexadecimal. */
    bool decimal = end > word && strspn(word, "+-.0123456789eE") >= (size_t)(end - word);

    const struct tc_unit *known = quantities[quantity].units;
    while (known->name && !text_same(known->name, end))
        known++;
    *value = number * known->scale;
    /* Nothing may round to 0, which means "none". */
    bool whole_enough = quantity == TC_SHARE || *value == floor(*value) ||
                        (*value >= 1 && (**unit || quantity < TC_SIZE));
    if (decimal && whole_enough && known->name && *value >= quantities[quantity].least &&
        *value <= quantities[quantity].most)
        return true;
    if (!*word)
        return fail(error, "it needs %s", quantities[quantity].expected);
    return fail(error, "'%s' is not %s", word, quantities[quantity].expected);
}
