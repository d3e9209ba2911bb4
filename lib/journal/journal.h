/* A root in storage, kept up to date by a thread of its own that drives protocol.h.
 * Thread-safe; every function blocks until it has an answer or the call is over. */
#pragma once

#include "lib/journal/compaction.h"
#include "lib/journal/request.h"
#include "lib/store/store.h"

/* A shared block (memory.h). */
typedef struct journal journal;

typedef struct {
    uint64_t writer_id;   /* No other journal's, ever. 0 for a random one. */
    bool keeps_no_events; /* Saves memory in a process that serves no `Watch`. */
} journal_options;

/* Does no I/O. A registry's `owner` is ignored. The cloud client must outlive the journal. */
MUST_USE journal *journal_new(cloud_client *cloud, const char *url, store_traits traits,
                              object_kind kind, uuid owner, journal_options chosen);

/* The current state, held by the arena. One that storage vouched for within `staleness_ms` will do.
 */
MUST_USE status journal_read(journal *log, const call *caller, int64_t staleness_ms, arena *memory,
                             const state **out);

/* The latest version that this process has seen, held by the arena, or NULL before the first.
 * It may be out of date, so no reply may rest on it alone. */
const root *journal_peek(journal *log, arena *memory);

/* Its position, or 0. */
uint64_t journal_position(journal *log);

/* A table or a view of one of its states, borrowed from the head. CONTENDED if the state is so old
 * that its segment has been collected: read the state again. */
MUST_USE status journal_load(journal *log, const call *caller, const relation_head *head,
                             const relation **out);

/* The way to its segments, for as long as the arena and the call last. */
const segment_store *journal_segments(journal *log, const call *caller, arena *memory);

/* Waits until this process has seen a later position than this, or for `wait_ms`. */
void journal_wait_past(journal *log, const call *caller, uint64_t position, int64_t wait_ms);

typedef struct {
    const state *state; /* At or after the commit; held by the arena. */
    uint64_t position;
    bool replayed;      /* An earlier request with this key decided the outcome. */
    bool is_remembered; /* The outcome is stored with the key, unless it is unknown. */
} commit_receipt;

typedef struct {
    record_builder build; /* Runs on any thread, under the journal's lock. */
    void *context;
    request_key key;
    /* Optional. Runs once on the caller's thread, alongside `build` and the write. */
    void (*meanwhile)(void *context);
    planned_versions planned; /* Optional. */
    const char *committer;    /* Optional. Stored with a record that changes something. */
} commit_order;

/* Any failure but COMMIT_STATE_UNKNOWN means that the record was not applied, and never will be. */
MUST_USE status journal_commit(journal *log, const call *caller, commit_order order, arena *memory,
                               commit_receipt *out);

/* The latest write that this process has seen or heard of, if it did so in the last few seconds,
 * and otherwise zeroes. It is a hint. A builder may call both. */
last_write journal_last_write(journal *log);
void journal_hear_of(journal *log, last_write news);

/* As in protocol.h. */
bool journal_is_starved(journal *log);
void journal_give_way(journal *log);

/* A version with its bytes. */
typedef struct {
    const root *version;
    slice bytes;
} journal_snapshot;

/* As journal_peek, once the root has been read. */
journal_snapshot journal_take_snapshot(journal *log, arena *memory);

/* Writes any segments, and returns the checkpoint to offer. STALE_CHECKPOINT if someone else has
 * compacted, and the snapshot's segments are gone. */
MUST_USE status journal_prepare(journal *log, const call *caller, journal_snapshot seen,
                                compaction_depth depth, arena *memory, slice *out);

/* Installs a checkpoint. A fold goes stale only if another fold comes first. */
MUST_USE status journal_offer(journal *log, const call *caller, uint64_t last_frame_checksum,
                              slice checkpoint_bytes);
