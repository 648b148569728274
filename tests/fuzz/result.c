/* result.json, as `report` and `diff` read it. */
#include "bench/run/stored_findings.h"
#include "probes/judge/diff_headline.h"
#include "reports/diff.h"
#include "reports/report.h"
#include "tests/fuzz/stored.h"

static void diff_with_itself(const json_t *result, struct comparison *comparison)
{
    struct change_list changes = { 0 };
    changes_note_setups(&changes, result, result);
    if (comparison) {
        comparison_trim(comparison);
        changes_between_comparisons(&changes, comparison, comparison);
    } else {
        changes_between_runs(&changes, result, result);
    }
    json_t *diff = changes_json(&changes);
    diff_headline_set(diff, &changes, result, result);
    diff_write_text(nowhere, &changes, diff, "a", "b", false);
    changes_write(&changes, diff, nowhere);
    json_decref(diff);
    changes_release(&changes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    store("result.json", data, size);
    struct error error = { 0 };
    struct stored_findings stored = { 0 };
    if (checked(stored_result_load(&stored, stored_folder, &error), &error)) {
        report_text(nowhere, &stored.findings, stored.comparison, true);
        report_html(nowhere, &stored.findings, stored.comparison);
        report_markdown(nowhere, &stored.findings, stored.comparison);
        report_csv(nowhere, &stored.findings, stored.comparison);
        report_junit(nowhere, &stored.findings, stored.comparison);
        report_json(nowhere, &stored.findings, stored.comparison, &error);
        diff_with_itself(stored.findings.result, stored.comparison);
    }
    stored_findings_release(&stored);
    return 0;
}
