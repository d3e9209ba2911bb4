/* The commit protocol of one replica for one root, with no I/O: events in, work out.
 * The numbered invariants are those of docs/architecture.md.
 *
 * The driver calls protocol_next, does the work that it names, reports how that went, and repeats.
 * Requests may be submitted and withdrawn at any time in between. Not thread-safe.
 *
 *   idle --(a batch has records)--> WRITE --applied--> answer the batch
 *     |                               |--failed--> nothing was written: refuse, or wait and rebuild
 *     |                               '--refused or unknown--> in doubt
 *     '--(only reads, refusals and no-ops)--> READ --> answer those that arrived before it began
 *
 *   in doubt --> READ --same version--> wait, and WRITE the same bytes again
 *                  '----it moved------> the ledger decides: applied, rebuild, or unknown for good
 */
#pragma once

#include "lib/journal/batch.h"

typedef struct {
    const char *name; /* The root's location, for messages. */
    object_kind kind;
    uuid owner; /* The catalog that a root must belong to. A registry's is learnt. */
    uint64_t writer_id;
    bool store_appends;
    bool store_tears_tail;
    int64_t store_append_count_max; /* In a row. 0 for any number. */
    int64_t store_write_interval_ms;
    bool keeps_no_events; /* For a replica that serves no `Watch`. */
} protocol_options;

typedef struct {
    int64_t wall_ms;
    int64_t steady_ms;
} moment;

typedef struct {
    enum { WORK_NONE, WORK_WAIT, WORK_READ, WORK_WRITE } kind;
    int64_t until_ms; /* For WORK_WAIT, by the steady clock. */
    read_request read;
    write_request write; /* Its bytes last until it is reported. */
} protocol_work;

typedef struct protocol protocol;

/* The options' name must outlive it. Nothing may be waiting when it is freed. */
MUST_USE protocol *protocol_new(const protocol_options *options);
void protocol_free(protocol *replica);

/* The request is answered during this or a later call. Too many waiting is OVERLOADED. */
void protocol_submit(protocol *replica, journal_request *request);

/* Answers an unanswered request now, with `cause`, which it consumes. The reason becomes
 * COMMIT_STATE_UNKNOWN if the commit may have landed or may still land. */
void protocol_withdraw(protocol *replica, journal_request *request, status cause);

protocol_work protocol_next(protocol *replica, moment now);

/* Optional. While a write is in flight, judges the waiting commits on the state that it will make,
 * so that the next write can follow it at once. They are judged again unless it is applied. */
void protocol_judge_ahead(protocol *replica, moment now);

/* What came of WORK_READ. The driver fills in the first two. */
typedef struct {
    status outcome;
    read_result result; /* Ignored after a failure. */
    status opened;
    root found;
} protocol_reading;

/* Decodes what was read, and blocks on the store for any segment that this needs. It changes
 * nothing, so requests may be submitted and withdrawn meanwhile, from another thread too. */
void protocol_interpret(const protocol *replica, const segment_store *store,
                        protocol_reading *reading);

/* Both consume what they are given. */
void protocol_read_done(protocol *replica, moment now, protocol_reading reading);
void protocol_write_done(protocol *replica, moment now, write_result result);

/* The latest version seen, or NULL before the first. Borrowed until the next call. */
const root *protocol_root(const protocol *replica);

/* Its bytes, borrowed likewise. */
slice protocol_bytes(const protocol *replica);

/* Whether it has reached its limits, and needs a checkpoint that only compaction.h can prepare. */
bool protocol_needs_offer(const protocol *replica);

/* When the last storage request that showed that version to be current began (steady clock).
 * False if the root has been found damaged since, or was never read. */
bool protocol_confirmed_at(const protocol *replica, int64_t *out_ms);

/* Who wrote the last frame of that version. Zeroed if nobody is known to have. */
last_write protocol_last_write(const protocol *replica);

/* A replica that writes without a pause wins every race, and its rivals' losses leave no trace in
 * the root. So a driver whose replica is starved must tell the others' drivers by another way, and
 * they call the second, which makes room after the next write. */
bool protocol_is_starved(const protocol *replica);
void protocol_give_way(protocol *replica);
