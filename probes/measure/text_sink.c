/* Keys and numbers of the usual kinds are written here, and all else is left to jansson. */
#include "probes/measure/text_sink.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    NUMBER_BYTES = 32,
    MOST_PRECISION = 12,    /* at which a scaled value is still well within TIE_MARGIN of exact */
    MOST_LEADING_ZEROS = 3, /* after the point: "%g" gives smaller numbers an exponent */
};

#define TIE_MARGIN 1e-3

static const double powers_of_ten[MOST_PRECISION + MOST_LEADING_ZEROS + 1] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
};

void text_sink_flush(struct text_sink *text)
{
    if (text->used)
        text->take(text->bytes, text->used, text->context);
    text->used = 0;
}

/* For a few bytes. */
static char *reserve(struct text_sink *text, size_t size)
{
    if (size > sizeof text->bytes - text->used)
        text_sink_flush(text);
    text->used += size;
    return text->bytes + text->used - size;
}

static int put_bytes(const char *bytes, size_t size, void *context)
{
    struct text_sink *text = context;
    if (size <= sizeof text->bytes) {
        memcpy(reserve(text, size), bytes, size);
        return 0;
    }
    text_sink_flush(text);
    return text->take(bytes, size, text->context);
}

static void put_by_jansson(struct text_sink *text, json_t *value)
{
    json_dump_callback(value, put_bytes, text, text->flags | JSON_ENCODE_ANY);
    json_decref(value);
}

static void break_line(struct text_sink *text)
{
    size_t indent = text->flags & JSON_MAX_INDENT;
    *reserve(text, 1) = '\n';
    for (size_t left = indent * text->depth, step; left; left -= step) {
        step = left < sizeof text->bytes ? left : sizeof text->bytes;
        memset(reserve(text, step), ' ', step);
    }
}

static void put_key(struct text_sink *text, const char *key)
{
    size_t length = 0;
    while ((unsigned char)key[length] >= ' ' && key[length] != '"' && key[length] != '\\')
        length++;
    if (key[length]) {
        put_by_jansson(text, json_string(key));
    } else {
        *reserve(text, 1) = '"';
        put_bytes(key, length, text);
        *reserve(text, 1) = '"';
    }
    *reserve(text, 1) = ':';
    if (!(text->flags & JSON_COMPACT))
        *reserve(text, 1) = ' ';
}

static struct text_sink *start_value(struct json_sink *sink, const char *key)
{
    struct text_sink *text = (struct text_sink *)sink;
    if (!text->at_start)
        *reserve(text, 1) = ',';
    if (text->flags & JSON_MAX_INDENT && text->depth)
        break_line(text);
    else if (!text->at_start && !(text->flags & JSON_COMPACT))
        *reserve(text, 1) = ' ';
    text->at_start = false;
    if (key)
        put_key(text, key);
    return text;
}

static void open_container(struct json_sink *sink, const char *key, json_type type)
{
    struct text_sink *text = start_value(sink, key);
    *reserve(text, 1) = type == JSON_OBJECT ? '{' : '[';
    text->depth++;
    text->at_start = true;
}

static void close_container(struct json_sink *sink, json_type type)
{
    struct text_sink *text = (struct text_sink *)sink;
    text->depth--;
    if (!text->at_start && text->flags & JSON_MAX_INDENT)
        break_line(text);
    *reserve(text, 1) = type == JSON_OBJECT ? '}' : ']';
    text->at_start = false;
}

/* `digits` over ten to the power of `decimals`. */
static void put_decimal(struct text_sink *text, bool negative, uint64_t digits, unsigned decimals)
{
    char number[NUMBER_BYTES], *end = number + sizeof number, *start = end;
    for (unsigned i = 0; i < decimals; i++, digits /= 10)
        *--start = (char)('0' + digits % 10);
    if (decimals)
        *--start = '.';
    do
        *--start = (char)('0' + digits % 10);
    while (digits /= 10);
    if (negative)
        *--start = '-';
    while (decimals && end[-1] == '0' && end[-2] != '.')
        end--;
    put_bytes(start, (size_t)(end - start), text);
}

/* False if it needs an exponent, or lies too near a tie to be rounded without exact arithmetic. */
static bool put_usual_real(struct text_sink *text, double value)
{
    unsigned precision = text->flags >> 11 & 0x1f; /* as JSON_REAL_PRECISION stores it */
    double size = fabs(value);
    if (size == 0) {
        put_decimal(text, signbit(value), 0, 1);
        return true;
    }
    if (!precision || precision > MOST_PRECISION || size >= powers_of_ten[precision - 1])
        return false;
    for (unsigned decimals = 1; decimals <= precision + MOST_LEADING_ZEROS; decimals++) {
        double scaled = size * powers_of_ten[decimals];
        if (scaled < powers_of_ten[precision - 1])
            continue;
        int64_t digits = (int64_t)(scaled + 0.5);
        if (fabs(scaled - (double)digits) > 0.5 - TIE_MARGIN)
            return false;
        put_decimal(text, value < 0, (uint64_t)digits, decimals);
        return true;
    }
    return false;
}

static void put_figure(struct json_sink *sink, const char *key, double value)
{
    struct text_sink *text = start_value(sink, key);
    if (!isfinite(value))
        memcpy(reserve(text, 4), "null", 4);
    else if (!put_usual_real(text, value))
        put_by_jansson(text, json_real(value));
}

static void put_integer(struct json_sink *sink, const char *key, json_int_t value)
{
    struct text_sink *text = start_value(sink, key);
    if (value >= 0 && value <= 9)
        *reserve(text, 1) = (char)('0' + value);
    else
        put_decimal(text, value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0);
}

static void put_scalar(struct json_sink *sink, const char *key, json_t *value)
{
    if (json_is_integer(value))
        put_integer(sink, key, json_integer_value(value));
    else if (json_is_real(value) || json_is_null(value))
        put_figure(sink, key, json_is_real(value) ? json_real_value(value) : NAN);
    else
        put_by_jansson(start_value(sink, key), json_incref(value));
}

void text_sink_start(struct text_sink *text, json_dump_callback_t take, void *context, size_t flags)
{
    text->sink =
        (struct json_sink){ open_container, close_container, put_figure, put_integer, put_scalar };
    text->take = take;
    text->context = context;
    text->flags = flags;
    text->depth = text->used = 0;
    text->at_start = true;
}
