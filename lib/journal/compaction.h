/* Prepares a checkpoint, and any segments that it names, off the commit path (invariant 8).
 * It changes no root, so it may stop at any point, or run twice. No clock or randomness of its own.
 *
 * A catalog that fits in half of its root's limit stays there. Otherwise most compactions are a
 * **roll**, which moves the root's frames to a log segment. Once the logs are comparable with what
 * it would write, a **fold** applies them, and writes the directory, the changed tables and the
 * keys. Rolls go on while it does (rebase.h). */
#pragma once

#include "lib/journal/root.h"

typedef enum {
    COMPACT_AS_DUE,  /* A roll, or a fold if the catalog may fit in its root again. */
    COMPACT_BY_ROLL, /* A root that has no segments is folded all the same. */
    COMPACT_BY_FOLD,
    COMPACT_AS_COPY, /* A fold that names none of the root's present segments. */
} compaction_depth;

typedef struct {
    const segment_store *store;
    bool store_appends;
    int64_t now_ms;
    uuid seed; /* Random. */
    compaction_depth depth;
} compaction_order;

/* Early enough that a catalog process seldom reaches the limit and compacts on its commit path. */
#define FULLNESS_TO_COMPACT 0.5

/* Whether its log is at least that full, or COMPACT_AS_DUE would drop keys long expired. */
bool compaction_is_due(const root *seen, bool store_appends, double fullness, int64_t now_ms);

/* The compactor folds on time, and a catalog process only once the compactor is clearly late. */
typedef enum { FOLD_ON_TIME, FOLD_WHEN_LATE } fold_timing;

/* The bytes of log at which a fold that would write so many is due. */
uint64_t compaction_fold_threshold(uint64_t written_bytes, size_t root_max, fold_timing when);

/* Whether a root with segments is due COMPACT_BY_FOLD. It may look at every table's head. */
bool compaction_needs_fold(const root *seen, bool store_appends, fold_timing when, int64_t now_ms);

/* The checkpoint covers all of `seen`, whose bytes those are. FILE_NOT_FOUND if a segment that it
 * reads is gone. */
MUST_USE status compaction_prepare(const root *seen, slice bytes, compaction_order order,
                                   arena *memory, slice *out);
