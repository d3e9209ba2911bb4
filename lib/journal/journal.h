/* A root in storage, kept up to date by a thread of its own that drives protocol.h.
 * Thread-safe; every function blocks until it has an answer or the call is over. */
#pragma once

#include "lib/journal/request.h"
#include "lib/store/store.h"

/* A shared block (memory.h). */
typedef struct journal journal;

/* Does no I/O. A registry's `owner` is ignored. The cloud client must outlive the journal. */
MUST_USE journal *journal_new(cloud_client *cloud, const char *url, store_traits traits,
                              object_kind kind, uuid owner);

/* The current state, held by the arena. One that storage vouched for within `staleness_ms` will do.
 */
MUST_USE status journal_read(journal *log, const call *caller, int64_t staleness_ms, arena *memory,
                             const state **out);

/* The latest version that this process has seen, held by the arena, or NULL before the first.
 * It may be out of date, so no reply may rest on it alone. */
const root *journal_peek(journal *log, arena *memory);

/* Waits until this process has seen a later position than this, or for `wait_ms`. */
void journal_wait_past(journal *log, const call *caller, uint64_t position, int64_t wait_ms);

typedef struct {
    const state *state; /* At or after the commit; held by the arena. */
    uint64_t position;
    bool replayed; /* An earlier request with this key decided the outcome. */
} commit_receipt;

typedef struct {
    record_builder build; /* Runs on the journal's thread. */
    void *context;
    request_key key;
    /* Optional. Runs once on the caller's thread, alongside `build` and the write. */
    void (*meanwhile)(void *context);
} commit_order;

/* Any failure but COMMIT_STATE_UNKNOWN means that the record was not applied, and never will be. */
MUST_USE status journal_commit(journal *log, const call *caller, commit_order order, arena *memory,
                               commit_receipt *out);

/* Installs a checkpoint that was built elsewhere. */
MUST_USE status journal_offer(journal *log, const call *caller, uint64_t last_frame_checksum,
                              slice checkpoint_bytes);
