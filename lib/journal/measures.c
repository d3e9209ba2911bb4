#include "lib/journal/measures.h"

#include "lib/base/clock.h"
#include "lib/metrics/metrics.h"

enum { RATIO_STEPS = 10000 };

static const metric writes = {"growler_root_writes_total",
                              "Conditional writes of a root or the registry, by outcome.",
                              METRIC_COUNTER, .labels = {"outcome"}};
static const metric batches = {"growler_root_write_commits",
                               "Commits in each applied write that carried any.", METRIC_HISTOGRAM,
                               .bounds = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}};
static const metric checkpoints = {"growler_checkpoints_installed_total",
                                   "Writes that began a root's next generation.",
                                   .kind = METRIC_COUNTER};
static const metric compactions = {"growler_compactions_total",
                                   "Attempts to compact a root off the commit path, by outcome.",
                                   METRIC_COUNTER, .labels = {"kind", "outcome"}};
static const metric compaction_durations = {"growler_compaction_duration_seconds",
                                            "How long those attempts took.",
                                            METRIC_HISTOGRAM,
                                            .labels = {"kind"},
                                            .per_unit = MICROSECONDS,
                                            .bounds = {10000, 30000, 100000, 300000, 1000000,
                                                       3000000, 10000000, 30000000, 100000000,
                                                       300000000}};
static const metric registry_read = {"growler_registry_last_read_timestamp_seconds",
                                     "When the registry was last read in the background.",
                                     METRIC_GAUGE, .per_unit = MILLISECONDS};
static const metric open_roots = {"growler_roots_open",
                                  "Roots that this process has read, the registry included.",
                                  .kind = METRIC_GAUGE};
static const metric fullest = {"growler_root_log_fullness_max_ratio",
                               "The fullest log of those roots, where 1 is the compaction limit.",
                               METRIC_GAUGE, .per_unit = RATIO_STEPS};
static const metric largest = {"growler_root_size_max_bytes", "The largest of those roots.",
                               .kind = METRIC_GAUGE};
static const metric logged = {"growler_log_bytes",
                              "Log that is not yet folded, in all those roots.", METRIC_GAUGE,
                              .labels = {"place"}};

static const char *const write_outcomes[] = {[WRITE_UNKNOWN] = "unknown",
                                             [WRITE_APPLIED] = "applied",
                                             [WRITE_REFUSED] = "lost",
                                             [WRITE_FAILED] = "failed"};

void measure_root_write(write_outcome outcome, uint64_t commits, bool has_checkpoint) {
    metric_add(&writes, LABELS(write_outcomes[outcome]), 1);
    if (commits > 0) {
        metric_observe(&batches, NO_LABELS, (int64_t)commits);
    }
    if (has_checkpoint) {
        metric_add(&checkpoints, NO_LABELS, 1);
    }
}

static const char *kind_of(compaction_depth depth) {
    return depth == COMPACT_BY_FOLD ? "fold" : "routine";
}

void measure_compaction(compaction_depth depth, reason outcome, int64_t began_us) {
    const char *ending = outcome == REASON_NONE               ? "installed"
                         : outcome == REASON_STALE_CHECKPOINT ? "stale"
                                                              : "failed";
    metric_add(&compactions, LABELS(kind_of(depth), ending), 1);
    metric_observe_since(&compaction_durations, LABELS(kind_of(depth)), began_us);
}

typedef struct {
    bool store_appends;
    int64_t count;
    double fullness_max;
    int64_t bytes_max;
    int64_t root_log_bytes;
    int64_t segment_log_bytes;
} survey;

static void survey_root(survey *sums, journal *log) {
    SCOPED(arena_release) arena scratch = {0};
    const root *seen = journal_peek(log, &scratch);
    if (seen == NULL) {
        return;
    }
    sums->count++;
    sums->fullness_max = MAX(sums->fullness_max, root_log_fullness(seen, sums->store_appends));
    sums->bytes_max = MAX(sums->bytes_max, (int64_t)seen->size);
    sums->root_log_bytes += (int64_t)(seen->size - seen->checkpoint_end);
    for (tree_cursor at = tree_start(seen->contents.segments); tree_next(&at);) {
        const StoredSegmentReference *each = ((const segment *)at.value)->reference;
        sums->segment_log_bytes += each->content_case == SEGMENT_OF(LOG) ? (int64_t)each->size : 0;
    }
}

void measure_roots(journals *all) {
    survey sums = {.store_appends = journals_store_traits(all).appends};
    survey_root(&sums, journals_registry(all));
    SCOPED(tree_release) tree open = journals_open_catalogs(all);
    for (tree_cursor at = tree_start(open); tree_next(&at);) {
        survey_root(&sums, (journal *)at.value);
    }
    metric_set(&open_roots, NO_LABELS, sums.count);
    metric_set(&fullest, NO_LABELS, (int64_t)(sums.fullness_max * RATIO_STEPS));
    metric_set(&largest, NO_LABELS, sums.bytes_max);
    metric_set(&logged, LABELS("root"), sums.root_log_bytes);
    metric_set(&logged, LABELS("segment"), sums.segment_log_bytes);
    metric_set(&registry_read, NO_LABELS, clock_wall_ms());
}

void measure_nothing_yet(void) {
    for (size_t i = 0; i < COUNT_OF(write_outcomes); i++) {
        metric_add(&writes, LABELS(write_outcomes[i]), 0);
    }
    metric_add(&checkpoints, NO_LABELS, 0);
    metric_add(&compactions, LABELS(kind_of(COMPACT_BY_FOLD), "failed"), 0);
    metric_add(&compactions, LABELS(kind_of(COMPACT_AS_DUE), "failed"), 0);
    metric_set(&registry_read, NO_LABELS, 0);
}
