/* sweep.jsonl, as `merge` and --resume read it, through to the report. */
#include "bench/sweep/ledger.h"

#include "bench/sweep/merge.h"
#include "reports/report.h"
#include "tests/fuzz/stored.h"

static void present(struct comparison *comparison)
{
    comparison_conclude(comparison, &(struct error){ 0 });
    struct findings findings = { comparison_json(comparison), comparison_series_json(comparison) };
    report_add_headline(findings.result, comparison);
    report_text(nowhere, &findings, comparison, false);
    report_html(nowhere, &findings, comparison);
    report_json(nowhere, &findings, comparison, &(struct error){ 0 });
    json_decref(findings.result);
    json_decref(findings.series);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    store(LEDGER_NAME, data, size);
    struct error error = { 0 };
    struct comparison comparison = { 0 };
    if (checked(sweep_merge((const char *[]){ stored_folder }, 1, &comparison, &error), &error))
        present(&comparison);
    comparison_release(&comparison);
    return 0;
}
