/* What a root remembers so that nothing is applied twice: each writer's last write (invariant 5),
 * and how each request with an idempotency key ended (invariant 9). Copies share structure. */
#pragma once

#include "lib/journal/key_segment.h"
#include "lib/store/object.h"

typedef struct {
    uint64_t position; /* Of the last record of the last frame noted. */
    uint64_t history;  /* A checksum of every frame so far. */
    tree writers;
    uint64_t writers_forgotten_through;

    tree requests; /* Those that no key segment holds. */
    int64_t oldest_request_ms;
    tree key_segments;                     /* By name. */
    uint64_t segment_keys_made_through_ms; /* So that a new key costs no look at each of them. */
    int64_t requests_forgotten_through_ms;
} ledger;

typedef struct {
    uint64_t writer_id;
    uint64_t position; /* Of its last record. */
} last_write;

MUST_USE ledger ledger_copy(const ledger *original);
void ledger_release(ledger *book);

void ledger_set_key_segments(ledger *book, segment_list keys);

/* Replaces the requests that no key segment holds with those of another ledger. */
void ledger_take_requests(ledger *book, const ledger *other);

void ledger_note_frame(ledger *book, const StoredFrame *frame, slice body);
MUST_USE status ledger_note_request(ledger *book, const StoredRequestOutcome *outcome,
                                    uint64_t position, int64_t time_ms);

/* The fate of a write that was conditional on a version of the root at `base_position`, in the
 * ledger of a later version: WRITE_APPLIED, WRITE_REFUSED, or WRITE_UNKNOWN if it is forgotten. */
write_outcome ledger_judge_write(const ledger *book, uint64_t writer_id, uint64_t sequence,
                                 uint64_t base_position);

/* Zeroed if no writer is remembered. */
last_write ledger_last_write(const ledger *book);
/* How many other writers have written after a position. */
size_t ledger_rivals_after(const ledger *book, uint64_t writer_id, uint64_t position);

/* Whether `later` has every writer's last write that `earlier` has, or may have forgotten it. A
 * fork lacks one, since no writer goes on from a version that has lost a write of its own. */
bool ledger_continues(const ledger *later, const ledger *earlier);

typedef enum {
    RECALL_NOTHING, /* The key is new or forgotten. */
    RECALL_FOUND,
    RECALL_NEEDS_SEGMENTS, /* See ledger_unread_segments. */
} recall;

/* No I/O. `out` borrows from the ledger. */
recall ledger_recall(const ledger *book, const uint8_t *key, remembered_request *out);

/* The key segments that may hold the key and are not in memory. */
segment_list ledger_unread_segments(arena *memory, const ledger *book, const uint8_t *key);

/* Fills in the checkpoint's position, history and writers, less those long silent. */
void ledger_store_writers(arena *memory, const ledger *book, int64_t now_ms, StoredCheckpoint *out);

/* The requests of `requests` that committed at or after a time. They borrow from the ledger.
 * The checkpoint is told of those that are left out. */
remembered_list ledger_requests_since(arena *memory, const ledger *book, int64_t since_ms,
                                      StoredCheckpoint *out);

/* Takes on a checkpoint's position, history and writers, and adds its requests. */
MUST_USE status ledger_restore(ledger *book, const StoredCheckpoint *checkpoint);
