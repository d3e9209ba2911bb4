#include "lib/service/overload.h"

#include "lib/metrics/metrics.h"

static const metric refusals = {"growler_overload_refusals_total",
                                "Requests that were answered OVERLOADED.", .kind = METRIC_COUNTER};

void overload_note(reason outcome) {
    metric_add(&refusals, NO_LABELS, outcome == REASON_OVERLOADED);
}
