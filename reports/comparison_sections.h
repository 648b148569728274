/* The main parts of a comparison's report, from its grid. */
#ifndef LAGBENCH_REPORTS_COMPARISON_SECTIONS_H
#define LAGBENCH_REPORTS_COMPARISON_SECTIONS_H

#include "reports/document.h"

/* Past these, a report points to its CSV. */
enum { GROUPS_IN_TEXT = 24, GROUPS_IN_PAGES = 100, MOST_LABELS = 64 };

void comparison_add_verdict(struct document *document, const json_t *result, const json_t *grid);
/* A tile for each combination. */
void comparison_add_matrix(struct document *document, const json_t *grid);
/* For the terminal: a small table and a verdict for each group. */
void comparison_add_groups(struct document *document, const json_t *grid);
/* For pages: every figure, with its interval. */
void comparison_add_table(struct document *document, const json_t *grid);
/* What the marks and terms in the tiles and tables mean. */
void comparison_add_key(struct document *document, const json_t *grid, bool intervals);

#endif
