#include "reports/diff.h"
#include "bench/cli/common.h"
#include "bench/run/stored_findings.h"
#include "probes/judge/diff_headline.h"
#include "reports/report.h"

static bool find_changes(struct change_list *changes, const struct stored_findings *old,
                         const struct stored_findings *new, struct error *error)
{
    const json_t *before = old->findings.result, *after = new->findings.result;
    enum report_kind kind = report_kind(before);
    if (kind != report_kind(after))
        return fail(error, "the first is %s and the second %s; give two of a kind",
                    report_kind_name(kind), report_kind_name(report_kind(after)));
    if (kind == REPORT_HUNT)
        return fail(error, "hunts have no figures to compare; give two runs of a minimal.lua");
    changes_note_setups(changes, before, after);
    if (kind != REPORT_COMPARISON) {
        changes_between_runs(changes, before, after);
        return true;
    }
    changes_between_comparisons(changes, old->comparison, new->comparison);
    /* To make room for the tables, which are as long as the sweep when much has changed. */
    comparison_release(old->comparison);
    comparison_release(new->comparison);
    return changes->compared > 0 || fail(error, "they have no combination of scenario, topology, "
                                                "players and varied settings in common");
}

static bool present(const struct arguments *arguments, const struct change_list *changes,
                    const json_t *before, const json_t *after, struct error *error)
{
    const char **paths = arguments->operands;
    json_t *diff = changes_json(changes);
    diff_headline_set(diff, changes, before, after);
    if (flag_given(arguments, "json"))
        changes_write(changes, diff, stdout);
    else
        diff_write_text(stdout, changes, diff, paths[0], paths[1], wants_colour());
    json_decref(diff);
    if (!flag_given(arguments, "fail-on-regression"))
        return true;
    fflush(stdout);
    if (diff_unfinished(before, after))
        return fail_with(error, EXIT_FAILED, "%s was interrupted; run it again to its end",
                         paths[json_is_true(json_object_get(after, "interrupted"))]);
    size_t worse = changes->with_verdict[CHANGE_WORSE];
    return worse == 0 || fail_with(error, EXIT_FAILED, "%zu regression%s since %s", worse,
                                   worse == 1 ? "" : "s", paths[0]);
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    const char **paths = arguments->operands;
    struct stored_findings old = { .trimmed = true }, new = { .trimmed = true };
    struct change_list changes = { 0 };
    bool passed = stored_result_load(&old, paths[0], error) &&
                  stored_result_load(&new, paths[1], error) &&
                  (find_changes(&changes, &old, &new, error) ||
                   fail_at(error, "cannot compare %s with %s", paths[0], paths[1])) &&
                  present(arguments, &changes, old.findings.result, new.findings.result, error);
    stored_findings_release(&old);
    stored_findings_release(&new);
    changes_release(&changes);
    return passed ? EXIT_DONE : error->status;
}

static const struct flag flags[] = {
    { "fail-on-regression", NULL,
      "Exit 1 if any figure got worse beyond noise, or either was interrupted", false },
    { "json", NULL, "Print every figure compared, as JSON", false },
    { 0 },
};

const struct command diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Show what changed beyond noise between two runs or comparisons",
    .details = "Each is a folder, or a file that holds what --json printed. Comparisons with four "
               "or more seeds give the surest answer.",
    .example = "lagbench diff baseline.json out --fail-on-regression",
    .flag_groups = (const struct flag *const[]){ flags, NULL },
    .run = run,
};
