/* Prepares a checkpoint, and any segments that it names, off the commit path (invariant 8).
 * It changes no root, so it may stop at any point, or run twice. No clock or randomness of its own.
 *
 * A catalog that fits in half of its root's limit stays there. Otherwise most compactions are a
 * **roll**, which moves the root's frames to a log segment. Once the logs are comparable with the
 * state, a **fold** applies them, and writes the directory, the changed tables and the keys. */
#pragma once

#include "lib/journal/root.h"

typedef enum {
    COMPACT_AS_DUE,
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

/* Whether its log is at least that full, or it holds idempotency keys well past their retention. */
bool compaction_is_due(const root *seen, bool store_appends, double fullness, int64_t now_ms);

/* The checkpoint covers all of `seen`, whose bytes those are. FILE_NOT_FOUND if a segment that it
 * reads is gone. */
MUST_USE status compaction_prepare(const root *seen, slice bytes, compaction_order order,
                                   arena *memory, slice *out);
