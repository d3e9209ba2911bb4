/* What a root remembers so that nothing is applied twice: each writer's last write (invariant 5),
 * and how each request with an idempotency key ended (invariant 9). Copies share structure. */
#pragma once

#include "lib/base/tree.h"
#include "lib/store/object.h"
#include "protos/growler/format/v1/journal.pb-c.h"

typedef struct {
    tree writers;
    uint64_t writers_forgotten_through;
    tree requests;
    int64_t requests_forgotten_through_ms;
} ledger;

MUST_USE ledger ledger_copy(const ledger *original);
void ledger_release(ledger *book);

/* `position` is that of the frame's last record. */
void ledger_note_write(ledger *book, const StoredFrame *frame, uint64_t position);
void ledger_note_request(ledger *book, const StoredRequestOutcome *outcome, uint64_t position,
                         int64_t time_ms);

/* The fate of a write that was conditional on a version of the root at `base_position`, in the
 * ledger of a later version: WRITE_APPLIED, WRITE_REFUSED, or WRITE_UNKNOWN if it is forgotten. */
write_outcome ledger_judge_write(const ledger *book, uint64_t writer_id, uint64_t sequence,
                                 uint64_t base_position);

/* Borrowed. NULL if the key is new or forgotten. */
const StoredRememberedRequest *ledger_find_request(const ledger *book, slice key);

/* Fills the checkpoint's part, which borrows from the ledger, leaving out what has expired. */
void ledger_store(arena *memory, const ledger *book, int64_t now_ms, int64_t retention_ms,
                  StoredCheckpoint *out);
MUST_USE status ledger_restore(const StoredCheckpoint *checkpoint, ledger *out);
