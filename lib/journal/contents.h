/* All that replaying a root gives (invariant 3). Copies share structure.
 *
 * A replica that reads a new generation need not replay what it knows. While it does so, its state
 * may be ahead of its ledger, and the frames in between are only noted. */
#pragma once

#include "lib/journal/ledger.h"
#include "lib/state/event.h"

enum { EVENTS_KEPT = 10000 };

typedef struct {
    state state;
    ledger ledger;
    tree segments;         /* All that it rests on, by name. */
    const segment *base;   /* The directory segment among them, or NULL. */
    tree events;           /* The latest events, by position. */
    uint64_t events_after; /* None is missing after this position. */
} contents;

MUST_USE contents contents_copy(const contents *original);
void contents_release(contents *current);
#define contents_release_at contents_release

/* After the next four fail, the contents are fit only to be released.
 * `earlier` is NULL, or a reading of an earlier generation of the same history. */
MUST_USE status contents_apply_record(contents *current, const StoredRecord *record,
                                      int64_t time_ms, decoding_time when);
/* The same, as state_apply does it. */
MUST_USE status contents_apply_planned(contents *current, const StoredRecord *record,
                                       int64_t time_ms, const relation *const *planned);
MUST_USE status contents_apply_frame(contents *current, slice body, decoding_time when,
                                     const contents *earlier);

/* If both are at one position, checks that they have one history, and shares the events and the
 * tables that `earlier` has in memory. */
MUST_USE status contents_meet(contents *current, const contents *earlier);

/* If both rest on one directory segment, takes the state, the requests and the events of `ahead`,
 * so that the frames up to its position need not be replayed. */
void contents_catch_up(contents *current, const contents *ahead);

/* Reads the directory and log segments that hold what `earlier` doesn't. `store` may be NULL where
 * no segment is allowed. */
MUST_USE status contents_restore(slice checkpoint, const contents *earlier,
                                 const segment_store *store, contents *out);

/* The time before which requests may be forgotten. */
int64_t contents_requests_kept_since(const contents *current, int64_t now_ms);

/* The key segments that have not expired. The checkpoint is told of the others. */
segment_list contents_live_keys(arena *memory, const contents *current, int64_t now_ms,
                                StoredCheckpoint *out);

/* Encodes a checkpoint that names no segment, without the writers and requests that have expired.
 */
MUST_USE status contents_fold(arena *memory, const contents *current, const segment_store *store,
                              int64_t now_ms, slice *out);
