/* Builds one write out of the requests that are waiting (invariants 1, 2, 8 and 9). */
#pragma once

#include "lib/journal/request.h"

typedef struct {
    arena memory;
    root next;    /* The root as it will be. */
    buffer bytes; /* The new generation if `rewrites`, and then the frame if there is one. */
    bool rewrites;
    StoredFrame *frame;      /* The records so far. */
    buffer body;             /* The frame, packed. */
    contents before_records; /* Once there are any. */
} batch;

/* Starts from `base`. The frame takes the given identity and time. */
void batch_start(batch *out, const root *base, uint64_t writer_id, uint64_t sequence,
                 int64_t now_ms);
void batch_release(batch *building);

/* Before any commit is added, these make the write a new generation: from a checkpoint that was
 * offered, or from one folded here. After a failure the batch is as it was. */
MUST_USE status batch_install(batch *building, slice base_bytes, const checkpoint *offer);
MUST_USE status batch_compact(batch *building, slice base_bytes);

/* Judges a commit on what the batch holds so far, and adds its record if it has one. Sets the
 * request's result, position, `replayed` and `written`. They hold once the batch is durable. */
void batch_add(batch *building, journal_request *request);

bool batch_is_empty(const batch *building);
bool batch_is_full(const batch *building);

/* Frames the records. Nothing may be added afterwards. */
void batch_seal(batch *building);
