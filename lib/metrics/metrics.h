/* The process's counters, gauges and histograms, for Prometheus. docs/monitoring.md lists them.
 * Thread-safe. Recording takes no lock and allocates nothing.
 *
 *     static const metric writes = {"growler_writes_total", "Writes, by how they ended.",
 *                                   METRIC_COUNTER, .labels = {"outcome"}};
 *     metric_add(&writes, LABELS("applied"), 1);
 *
 * Anyone who can reach the port reads these, and a series is kept for good. So a label's value is
 * a word of this program's own, and never a name that a user chose. */
#pragma once

#include "lib/base/base.h"

enum { METRIC_LABELS_MAX = 5, METRIC_BUCKETS_MAX = 16 };
enum { MILLISECONDS = 1000, MICROSECONDS = 1000000 }; /* In a second, for `per_unit`. */

/* It must last as long as the process. */
typedef struct {
    const char *name;
    const char *help;
    enum { METRIC_COUNTER, METRIC_GAUGE, METRIC_HISTOGRAM } kind;
    const char *labels[METRIC_LABELS_MAX];
    int64_t per_unit;                   /* If not 0, amounts are shown divided by it. */
    int64_t bounds[METRIC_BUCKETS_MAX]; /* A histogram's: positive, and rising. */
} metric;

/* The rest of a histogram's definition, for metric_observe_since. */
#define METRIC_OF_DURATIONS                                                            \
    METRIC_HISTOGRAM,                                                                  \
        .per_unit = MICROSECONDS,                                                      \
        .bounds = {250,    500,    1000,   2500,    5000,    10000,   25000,    50000, \
                   100000, 250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000}

/* A value for each of a metric's labels. They are copied. */
typedef struct {
    const char *values[METRIC_LABELS_MAX];
} metric_labels;
#define LABELS(...) ((metric_labels){{__VA_ARGS__}})
#define NO_LABELS LABELS(NULL)

/* A series is shown once it has been used. Add 0 at the start to any that an alert watches, since
 * Prometheus sees no increase in one that first appears as 1. */
void metric_add(const metric *counter, metric_labels labels, int64_t amount);
void metric_set(const metric *gauge, metric_labels labels, int64_t amount);
void metric_observe(const metric *histogram, metric_labels labels, int64_t amount);
/* `began_us` is from clock_steady_us(). */
void metric_observe_since(const metric *histogram, metric_labels labels, int64_t began_us);

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"
/* Every series, in Prometheus's text format. */
slice metrics_render(arena *memory);
