/* Which figures a comparison's tables show. Each list ends with a column that is never shown. */
#ifndef LAGBENCH_REPORTS_COMPARISON_COLUMNS_H
#define LAGBENCH_REPORTS_COMPARISON_COLUMNS_H

#include "reports/comparison_layout.h"
#include "reports/document.h"
#include "reports/metric_display.h"

extern const struct metric_column game_columns[];
/* Replicating state never waits, so it is judged by how old the view is, and by its cost. */
extern const struct metric_column state_columns[];
/* For real programs that report no tics. */
extern const struct metric_column silent_columns[];

/* One of those or, for designs that only send, a list of the network's own figures. */
const struct metric_column *layout_columns(const struct comparison_layout *layout);

#endif
