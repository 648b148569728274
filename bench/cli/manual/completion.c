#include "bench/cli/manual/completion.h"

#include <stdlib.h>
#include <string.h>

#include "bench/cli/manual/manual.h"
#include "bench/cli/manual/tables.h"
#include "bench/core/memory.h"
#include "bench/media/registry.h"
#include "bench/network/medium.h"
#include "bench/script/built_in.h"
#include "probes/measure/metric.h"
#include "probes/topologies/registry.h"

/* Usage lines name what they take in capitals. */
static const char *completer_of_placeholder(const char *usage)
{
    static const struct {
        const char *placeholder, *completer;
    } kinds[] = {
        { "SCENARIO", "scenario" }, { "DIR", "folder" },  { "FILE", "file" },     { "CMD", "file" },
        { "KEY=", "key" },          { "BEFORE", "file" }, { "METRIC", "metric" },
    };
    for (size_t i = 0; usage && i < COUNT_OF(kinds); i++) {
        if (strstr(usage, kinds[i].placeholder))
            return kinds[i].completer;
    }
    return "nothing";
}

const char *completer_of_operands(const struct command *command)
{
    if (strcmp(command->name, "list") == 0)
        return "name";
    if (strcmp(command->name, "show") == 0)
        return "built_in";
    if (strcmp(command->name, "manual") == 0)
        return "manual";
    if (strcmp(command->name, "ctl") == 0)
        return "request";
    return completer_of_placeholder(command->operands);
}

const char *completer_of_flag(const struct flag *flag)
{
    if (strcmp(flag->name, "topology") == 0)
        return "topology";
    if (strcmp(flag->name, "format") == 0)
        return "format";
    if (strcmp(flag->name, "packet-log") == 0)
        return "log_form";
    return completer_of_placeholder(flag->value);
}

static void write_keys(FILE *out, const char *owner, const struct setting_table *const *tables)
{
    const struct setting *setting;
    for (size_t i = 0; (setting = tables_setting(tables, i)); i++) {
        if (setting_is_first_of_name(tables, i))
            fprintf(out, " %s.%s", owner, setting->name);
    }
}

static void write_metrics(FILE *out, const char *prefix, enum metric_scope scope)
{
    size_t count;
    struct metric *metrics = metrics_of_scope(scope, true, &count);
    for (size_t i = 0; i < count; i++)
        if (!metric_table[metrics[i].id].any_member)
            fprintf(out, " %s%s", prefix, metric_path(metrics[i], scope).text);
    free(metrics);
}

void completion_write_words(FILE *out)
{
    fputs("    local -a scenarios media topologies keys metrics manuals formats\n    scenarios=(",
          out);
    const struct embedded_file *file;
    for (size_t i = 0; (file = built_in_scenario(i)); i++) {
        char *name = built_in_name(file);
        fprintf(out, " %s", name);
        free(name);
    }
    fputs(" )\n    media=(", out);
    for (const struct medium_kind *const *kind = medium_kinds; *kind; kind++)
        fprintf(out, " %s", (*kind)->name);
    fputs(" )\n    topologies=(", out);
    for (const struct topology *const *topology = topologies; *topology; topology++)
        fprintf(out, " %s", (*topology)->name);

    fputs(" )\n    keys=(", out);
    for (const struct medium_kind *const *kind = medium_kinds; *kind; kind++)
        write_keys(out, (*kind)->name, (*kind)->tables);
    const struct setting_table **tables = game_tables();
    write_keys(out, "game", tables);
    free(tables);

    fputs(" )\n    metrics=(", out);
    write_metrics(out, "", OF_RUN);
    write_metrics(out, "peers.all.", OF_PEER);
    write_metrics(out, "flows.all.", OF_FLOW);
    write_metrics(out, "media.", OF_MEDIUM);

    fputs(" )\n    manuals=(", out);
    for (const struct manual_format *format = manual_formats; format->name; format++)
        fprintf(out, " %s", format->name);
    fputs(" )\n    formats=( text json csv markdown junit html )\n", out);
}
