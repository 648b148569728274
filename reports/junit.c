/* JUnit XML: a suite for each run, with a case for the run itself and one for each expectation. */
#include <stdlib.h>
#include <string.h>

#include "bench/core/memory.h"
#include "probes/measure/json.h"
#include "reports/escape.h"
#include "reports/figures.h"
#include "reports/report.h"

enum ending { PASSED, FAILURE, ERROR, SKIPPED, ENDING_COUNT };

/* Each suite is gone through twice: with no stream, to count, and then to write. */
struct suite {
    FILE *out;
    const char *name;
    size_t counts[ENDING_COUNT];
};

typedef void case_lister(struct suite *suite, const json_t *subject);

static void write_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    write_markup(out, value);
    fputc('"', out);
}

static void add_case(struct suite *suite, const char *name, enum ending ending, const char *message)
{
    static const char *const tags[] = { NULL, "failure", "error", "skipped" };
    FILE *out = suite->out;
    suite->counts[ending]++;
    if (!out)
        return;
    fputs("    <testcase", out);
    write_attribute(out, "classname", suite->name);
    write_attribute(out, "name", name);
    if (ending == PASSED) {
        fputs("/>\n", out);
        return;
    }
    fprintf(out, ">\n      <%s", tags[ending]);
    write_attribute(out, "message", message);
    fputc('>', out);
    write_markup(out, message);
    fprintf(out, "</%s>\n    </testcase>\n", tags[ending]);
}

static bool is_an_expectations(const char *failure, const json_t *expectations)
{
    for (size_t i = 0; i < json_array_size(expectations); i++)
        if (strstr(failure, json_text_at(json_array_get(expectations, i), "message")))
            return true;
    return false;
}

static void list_run(struct suite *suite, const json_t *run)
{
    const json_t *expectations = json_object_get(run, "expectations");
    struct text others = { 0 };
    size_t index;
    json_t *item;
    json_array_foreach(json_object_get(run, "failures"), index, item)
        if (json_is_string(item) && !is_an_expectations(json_string_value(item), expectations))
            text_add(&others, "%s%s", others.data ? "\n" : "", json_string_value(item));
    if (!others.data && json_is_true(json_object_get(run, "interrupted")))
        add_case(suite, "the run", ERROR, "the run was interrupted");
    else
        add_case(suite, "the run", others.data ? FAILURE : PASSED, others.data);
    free(others.data);
    json_array_foreach(expectations, index, item) {
        enum ending ending = json_is_number(json_object_get(item, "value")) ? FAILURE : ERROR;
        add_case(suite, json_text_at(item, "text"),
                 json_is_true(json_object_get(item, "passed")) ? PASSED : ending,
                 json_text_at(item, "message"));
    }
}

static void list_comparison(struct suite *suite, const json_t *result)
{
    add_case(suite, "every run finished",
             json_is_true(json_object_get(result, "interrupted")) ? ERROR : PASSED,
             "the comparison was interrupted");
    size_t index;
    json_t *skipped;
    json_array_foreach(json_object_get(result, "skipped"), index, skipped) {
        struct combination combination = combination_read(skipped);
        char *name = combination_name(&combination, NULL);
        combination_release(&combination);
        add_case(suite, name, SKIPPED, json_text_at(skipped, "reason"));
        free(name);
    }
}

static void write_suite(FILE *out, const char *name, case_lister *list, const json_t *subject)
{
    struct suite suite = { .name = name };
    list(&suite, subject);
    const size_t *counts = suite.counts;
    fputs("  <testsuite", out);
    write_attribute(out, "name", name);
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
            counts[PASSED] + counts[FAILURE] + counts[ERROR] + counts[SKIPPED], counts[FAILURE],
            counts[ERROR], counts[SKIPPED], json_number_value(json_object_get(subject, "wall_s")));
    suite.out = out;
    list(&suite, subject);
    fputs("  </testsuite>\n", out);
}

static void write_run(FILE *out, const struct combination *combination, const json_t *run)
{
    char *title = combination_name(combination, NULL);
    char *name = report_kind(run) == REPORT_ANALYSIS
                     ? text_copy(json_text_at(run, "file"))
                     : text_format("%s, seed %" JSON_INTEGER_FORMAT, title,
                                   json_integer_value(json_object_get(run, "seed")));
    write_suite(out, name, list_run, run);
    free(name);
    free(title);
}

static void write_sweep(FILE *out, const json_t *result, const struct comparison *comparison)
{
    write_suite(out, "comparison", list_comparison, result);
    for (size_t r = 0; r < comparison->row_count; r++) {
        const struct summary_row *row = &comparison->rows[r];
        for (size_t i = 0; i < row->run_count; i++) {
            json_t *run = long_list_get(&comparison->stored[LIST_RUNS],
                                        (size_t)(row->runs[i] - comparison->runs));
            if (!run)
                return;
            write_run(out, &row->combination, run);
            json_decref(run);
        }
    }
}

void report_junit(FILE *out, const struct findings *findings, const struct comparison *comparison)
{
    const json_t *result = findings->result;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lagbench\"", out);
    write_attribute(out, "level", level_name(headline_level(result)));
    write_attribute(out, "headline", headline_text(result));
    fputs(">\n", out);
    if (comparison) {
        write_sweep(out, result, comparison);
    } else {
        struct combination combination = combination_read(result);
        write_run(out, &combination, result);
        combination_release(&combination);
    }
    fputs("</testsuites>\n", out);
}
