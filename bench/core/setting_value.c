#include "bench/core/setting_value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/core/units.h"

static const struct {
    const char *noun;
    const char *most; /* for a setting that states none */
} kinds[] = {
    [SETTING_TIME] = { "time", "24h" },
    [SETTING_RATE] = { "rate", "1000Gbit" },
    [SETTING_BYTES] = { "bytes", "1000MB" },
    [SETTING_COUNT] = { "whole number", "1000000000" },
    [SETTING_SHARE] = { "percentage", "100%" },
    [SETTING_FREQUENCY] = { "hertz", "1000000" },
    [SETTING_NUMBER] = { "number", "1000000000" },
    [SETTING_SWITCH] = { "true or false", NULL },
    [SETTING_CHOICE] = { "choice", NULL },
    [SETTING_TEXT] = { "text", NULL },
    [SETTING_FILE] = { "file", NULL },
    [SETTING_FILTER] = { "pcap expression", NULL },
};

static bool is_whole(const struct setting *setting)
{
    return setting->kind <= SETTING_COUNT;
}

static bool is_number(const struct setting *setting)
{
    return setting->kind <= SETTING_NUMBER;
}

static const char *least_text(const struct setting *setting)
{
    return setting->least ? setting->least : "0";
}

static const char *most_text(const struct setting *setting)
{
    return setting->most ? setting->most : kinds[setting->kind].most;
}

static bool parse_unbounded(const struct setting *setting, const char *text, double *number,
                            struct error *error)
{
    int64_t whole = 0;
    bool parsed;
    switch (setting->kind) {
    case SETTING_TIME:
        parsed = parse_time(text, &whole, error);
        break;
    case SETTING_RATE:
        parsed = parse_rate(text, &whole, error);
        break;
    case SETTING_BYTES:
        parsed = parse_bytes(text, &whole, error);
        break;
    case SETTING_COUNT:
        parsed = parse_count(text, &whole, error);
        break;
    case SETTING_SHARE:
        return parse_share(text, number, error);
    case SETTING_FREQUENCY:
        return parse_frequency(text, number, error);
    case SETTING_NUMBER:
        return parse_number(text, number, error);
    default:
        return fail(error, "it is not a quantity");
    }
    *number = (double)whole;
    return parsed;
}

bool setting_parse_number(const struct setting *setting, const char *text, double *number,
                          struct error *error)
{
    double least, most;
    if (!parse_unbounded(setting, text, number, error) ||
        !parse_unbounded(setting, least_text(setting), &least, error) ||
        !parse_unbounded(setting, most_text(setting), &most, error))
        return false;
    if (*number < least || *number > most)
        return fail(error, "%.80s is out of range; the limits are %s and %s", text,
                    least_text(setting), most_text(setting));
    return true;
}

static bool parse_choice(const struct setting *setting, const char *text, double *index,
                         struct error *error)
{
    struct hint hint = { .wrong = text };
    for (int i = 0; setting->choices[i]; i++) {
        *index = i;
        if (text_same(text, setting->choices[i]))
            return true;
        hint_offer(&hint, setting->choices[i]);
    }
    return fail(error, "unknown value '%.80s'; %s", text, hint_text(&hint));
}

bool setting_parse(const struct setting *setting, const char *text,
                   const struct setting_loader *loader, struct setting_value *value,
                   struct error *error)
{
    *value = (struct setting_value){ .number = SETTING_UNSET };
    if (!text || (!setting->initial && setting->kind != SETTING_CHOICE && text_same(text, "none")))
        return true;

    bool on = false;
    switch (setting->kind) {
    case SETTING_SWITCH:
        if (!parse_switch(text, &on, error))
            return false;
        value->number = on;
        return true;
    case SETTING_CHOICE:
        return parse_choice(setting, text, &value->number, error);
    case SETTING_TEXT:
        value->pointer = text;
        return true;
    case SETTING_FILE:
    case SETTING_FILTER:
        if (!loader)
            return fail(error, "a %s cannot be used here", kinds[setting->kind].noun);
        if (setting->kind == SETTING_FILE)
            value->pointer = loader->file(loader->context, text, error);
        else
            value->pointer = loader->filter(loader->context, text, error);
        return value->pointer != NULL;
    default:
        return setting_parse_number(setting, text, &value->number, error);
    }
}

void setting_store(const struct setting *setting, struct setting_value value, void *values)
{
    void *field = (char *)values + setting->offset;
    if (is_whole(setting))
        *(int64_t *)field = (int64_t)value.number;
    else if (is_number(setting))
        *(double *)field = value.number;
    else if (setting->kind == SETTING_SWITCH)
        *(bool *)field = value.number > 0;
    else if (setting->kind == SETTING_CHOICE)
        *(int *)field = (int)value.number;
    else
        memcpy(field, &value.pointer, sizeof value.pointer);
}

bool setting_load_number(const struct setting *setting, const void *values, double *number)
{
    const void *field = (const char *)values + setting->offset;
    if (!is_number(setting))
        return false;
    *number = is_whole(setting) ? (double)*(const int64_t *)field : *(const double *)field;
    return setting->initial || *number != SETTING_UNSET;
}

void setting_format_number(const struct setting *setting, double number, char *text, size_t size)
{
    if (setting->kind == SETTING_TIME)
        snprintf(text, size, "%s", format_time(llround(number)).text);
    else if (setting->kind == SETTING_RATE)
        snprintf(text, size, "%s", format_rate(llround(number)).text);
    else if (setting->kind == SETTING_SHARE)
        snprintf(text, size, "%s", format_share(number).text);
    else
        snprintf(text, size, "%.15g", is_whole(setting) ? round(number) : number);
}

void setting_describe_values(const struct setting *setting, struct text *out)
{
    if (setting->kind == SETTING_CHOICE) {
        for (size_t i = 0; setting->choices[i]; i++)
            text_add(out, "%s%s", i ? ", " : "", setting->choices[i]);
        return;
    }
    text_add(out, "%s", kinds[setting->kind].noun);
    if (is_number(setting))
        text_add(out, ", %s to %s", least_text(setting), most_text(setting));
}
