#include "bench/cli/command.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "bench/core/units.h"

/* `given` has its dashes. Offers every flag of the command to `hint`. */
/* Offers every flag to the hint, if there is one. */
static const struct flag *flag_named(const struct command *command, const char *given,
                                     struct hint *hint)
{
    const struct flag *found = NULL;
    for (const struct flag *const *group = command->flag_groups; group && *group; group++) {
        for (const struct flag *flag = *group; flag->name; flag++) {
            if (text_starts(given, "--") && strcmp(given + 2, flag->name) == 0)
                found = flag;
            if (!hint)
                continue;
            char *spelt = text_format("--%s", flag->name);
            hint_offer(hint, spelt);
            free(spelt);
        }
    }
    return found;
}

static void refuse_flag(const struct command *command, struct hint *hint, struct error *error)
{
    struct text others = { 0 };
    for (const struct command *const *other = commands; *other; other++) {
        if (flag_named(*other, hint->wrong, NULL))
            text_add(&others, "%s%s", others.length ? ", " : " (it is for ", (*other)->name);
    }
    text_add(&others, "%s", others.length ? ")" : "");
    error_set(error, EXIT_BAD_INPUT, "%s has no flag '%.80s'%s; %s", command->name, hint->wrong,
              others.data, hint_text(hint));
    free(others.data);
}

static const struct flag *find_flag(const struct command *command, const char *word,
                                    struct error *error)
{
    char *given = text_copy_part(word, strcspn(word, "="));
    const struct flag *found = flag_named(command, given, NULL);
    if (!found) {
        struct hint hint = { .wrong = given };
        flag_named(command, given, &hint);
        refuse_flag(command, &hint, error);
    }
    free(given);
    return found;
}

/* Takes the flag at words[*at], and its value. */
static bool take_flag(struct arguments *arguments, int count, char **words, int *at,
                      struct error *error)
{
    const struct flag *flag = find_flag(arguments->command, words[*at], error);
    if (!flag && words[*at][1] != '-' && arguments->flag_count > 0) {
        const struct flag *last = arguments->flags[arguments->flag_count - 1].flag;
        if (last->value && strcmp(last->value, "CMD") == 0)
            return fail(error, "%s has no flag '%.80s'; quote the whole command: --%s 'CMD ARGS'",
                        arguments->command->name, words[*at], last->name);
    }
    if (!flag)
        return false;
    const char *equals = strchr(words[*at], '='), *value = equals ? equals + 1 : NULL;
    if (!flag->value && value)
        return fail(error, "--%s takes no value", flag->name);
    if (flag->value && !value && *at + 1 < count && !text_starts(words[*at + 1], "--"))
        value = words[++*at];
    if (flag->value && (!value || !*value))
        return fail(error, "--%s needs a value: --%s %s", flag->name, flag->name, flag->value);
    if (flag->value && !flag->repeats && flag_given(arguments, flag->name))
        return fail(error, "--%s is given twice; give it once", flag->name);
    arguments->flags[arguments->flag_count++] = (struct argument){ flag, value };
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct command *command, int count,
                     char **words, struct error *error)
{
    *arguments = (struct arguments){
        .command = command,
        .operands = allocate((size_t)count + 1, sizeof(char *)),
        .flags = allocate((size_t)count, sizeof(struct argument)),
    };
    bool flags_ended = false;
    for (int at = 0; at < count; at++) {
        if (flags_ended || words[at][0] != '-' || !words[at][1])
            arguments->operands[arguments->operand_count++] = words[at];
        else if (strcmp(words[at], "--") == 0)
            flags_ended = true;
        else if (!take_flag(arguments, count, words, &at, error))
            return false;
    }
    if (arguments->operand_count < command->least_operands)
        return fail(error, "%s needs %s; see lagbench %s --help", command->name, command->operands,
                    command->name);
    if (arguments->operand_count > command->most_operands)
        return fail(error,
                    "%s did not expect '%.80s'; quote a value that holds spaces, and see "
                    "lagbench %s --help",
                    command->name, arguments->operands[command->most_operands], command->name);
    return true;
}

void arguments_release(struct arguments *arguments)
{
    free(arguments->operands);
    free(arguments->flags);
}

static const struct argument *find_given(const struct arguments *arguments, const char *name)
{
    for (size_t i = 0; i < arguments->flag_count; i++)
        if (strcmp(arguments->flags[i].flag->name, name) == 0)
            return &arguments->flags[i];
    return NULL;
}

bool flag_given(const struct arguments *arguments, const char *name)
{
    return find_given(arguments, name) != NULL;
}

const char *flag_first_given(const struct arguments *arguments, const struct flag *group)
{
    for (; group->name; group++) {
        if (flag_given(arguments, group->name))
            return group->name;
    }
    return NULL;
}

const char *flag_value(const struct arguments *arguments, const char *name)
{
    const struct argument *argument = find_given(arguments, name);
    return argument ? argument->value : NULL;
}

const char **flag_values(const struct arguments *arguments, const char *name, size_t *count)
{
    const char **values = allocate(arguments->flag_count + 1, sizeof(char *));
    *count = 0;
    for (size_t i = 0; i < arguments->flag_count; i++)
        if (strcmp(arguments->flags[i].flag->name, name) == 0)
            values[(*count)++] = arguments->flags[i].value;
    return values;
}

bool flag_count(const struct arguments *arguments, const char *name, int64_t least, int64_t most,
                int64_t *value, struct error *error)
{
    const char *text = flag_value(arguments, name);
    if (text && !parse_count(text, value, error))
        return fail_at(error, "--%s", name);
    return !text || (*value >= least && *value <= most) ||
           fail(error, "--%s: %.80s is out of range; the limits are %" PRId64 " and %" PRId64, name,
                text, least, most);
}

bool flag_time(const struct arguments *arguments, const char *name, int64_t least_ns,
               int64_t most_ns, int64_t *value_ns, struct error *error)
{
    const char *text = flag_value(arguments, name);
    if (text && !parse_time(text, value_ns, error))
        return fail_at(error, "--%s", name);
    return !text || (*value_ns >= least_ns && *value_ns <= most_ns) ||
           fail(error, "--%s: %.80s is out of range; the limits are %s and %s", name, text,
                format_time(least_ns).text, format_time(most_ns).text);
}

bool flag_is_among(const struct flag *flag, const char *const *names)
{
    while (names && *names && strcmp(*names, flag->name) != 0)
        names++;
    return names && *names;
}

char *flags_text(const struct arguments *arguments, const char *const *omit)
{
    struct text text = { 0 };
    for (size_t i = 0; i < arguments->flag_count; i++) {
        const struct argument *argument = &arguments->flags[i];
        if (flag_is_among(argument->flag, omit))
            continue;
        text_add(&text, " --%s", argument->flag->name);
        if (argument->value) {
            text_add(&text, text_starts(argument->value, "--") ? "=" : " ");
            text_add_shell_word(&text, argument->value);
        }
    }
    return text.data ? text.data : text_copy("");
}

char *arguments_text(const struct arguments *arguments, const char *const *omit)
{
    struct text text = { 0 };
    text_add(&text, "lagbench %s", arguments->command->name);
    for (size_t i = 0; i < arguments->operand_count; i++) {
        text_add(&text, " ");
        text_add_shell_word(&text, arguments->operands[i]);
    }
    char *flags = flags_text(arguments, omit);
    text_add(&text, "%s", flags);
    free(flags);
    return text.data;
}
