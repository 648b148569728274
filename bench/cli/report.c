#include <string.h>

#include "bench/cli/common.h"
#include "bench/core/memory.h"
#include "bench/run/stored_findings.h"
#include "reports/report.h"

typedef void report_writer(FILE *out, const struct findings *findings,
                           const struct comparison *comparison);

/* What cannot be read is reported by stored_findings_check, as for every format. */
static void write_json(FILE *out, const struct findings *findings,
                       const struct comparison *comparison)
{
    report_json(out, findings, comparison, &(struct error){ 0 });
}

static void write_summary(FILE *out, const struct findings *findings,
                          const struct comparison *comparison)
{
    report_text(out, findings, comparison, wants_colour());
    size_t index;
    json_t *warning;
    json_array_foreach(json_object_get(findings->result, "warnings"), index, warning)
        if (json_is_string(warning))
            print_warning(json_string_value(warning));
}

static const struct {
    const char *name;
    report_writer *write;
} formats[] = {
    { "text", write_summary },       { "json", write_json },    { "csv", report_csv },
    { "markdown", report_markdown }, { "junit", report_junit }, { "html", report_html },
};

static report_writer *choose_writer(const struct arguments *arguments, struct error *error)
{
    const char *name = flag_value(arguments, "format");
    bool json = flag_given(arguments, "json");
    if (json && name && !text_same(name, "json")) {
        error_set(error, EXIT_BAD_INPUT, "--json and --format %s disagree; give one", name);
        return NULL;
    }
    if (!name)
        return json ? write_json : write_summary;
    struct hint hint = { .wrong = name };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_same(name, formats[i].name))
            return formats[i].write;
        hint_offer(&hint, formats[i].name);
    }
    error_set(error, EXIT_BAD_INPUT, "--format: unknown format '%s': %s", name, hint_text(&hint));
    return NULL;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    struct stored_findings stored = { 0 };
    report_writer *write = choose_writer(arguments, error);
    bool loaded = write && stored_findings_load(&stored, arguments->operands[0], error);
    if (loaded)
        write(stdout, &stored.findings, stored.comparison);
    bool whole = loaded && stored_findings_check(&stored, error);
    stored_findings_release(&stored);
    return whole ? EXIT_DONE : error->status;
}

static const struct flag flags[] = {
    { "format", "FORMAT", "text (the default), json, csv, markdown, junit or html", false },
    { "json", NULL, "The same as --format json", false },
    { 0 },
};

const struct command report_command = {
    .name = "report",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Render the folder of a run, comparison or analysis",
    .details = "Writes to standard output, and exits 0 whether or not the run passed. DIR may also "
               "be a file that holds what --json printed, which has no plots.",
    .example = "lagbench report out --format junit > lagbench.xml",
    .flag_groups = (const struct flag *const[]){ flags, NULL },
    .run = run,
};
