/* All that replaying a root gives (invariant 3). Copies share structure. */
#pragma once

#include "lib/journal/ledger.h"
#include "lib/state/event.h"

typedef struct {
    state state;
    ledger ledger;
    tree events;           /* The latest events, by position. */
    uint64_t events_after; /* None is missing after this position. */
} contents;

MUST_USE contents contents_copy(const contents *original);
void contents_release(contents *current);
#define contents_release_at contents_release

/* After these three fail, the contents are fit only to be released. */
MUST_USE status contents_apply_record(contents *current, const StoredRecord *record,
                                      int64_t time_ms);
MUST_USE status contents_apply_frame(contents *current, slice body);
MUST_USE status contents_restore(slice checkpoint, contents *out);

/* Encodes a checkpoint, without the writers and requests that have expired. */
slice contents_fold(arena *memory, const contents *current, int64_t now_ms);

/* Gives contents fresh from a checkpoint the events of an earlier reading of the same history,
 * if that reading got as far as the checkpoint. */
void contents_inherit_events(contents *restored, const contents *earlier);
