/* One thing asked of a journal: a read, a commit, or the offer of a checkpoint. */
#pragma once

#include <sys/queue.h>

#include "lib/journal/root.h"

/* Validates a commit against `current` and fills in the record, in `memory`. It may run several
 * times, on different states, and must not block. An empty record is a no-op.
 * A refusal that the state decided (see request_refusal_is_final) is remembered with the key. */
typedef status (*record_builder)(void *context, const state *current, arena *memory,
                                 StoredRecord *record);

/* After a build that succeeded: what its record's versions replay to, as state_apply takes
 * them. */
typedef const relation *const *(*planned_versions)(void *context);

typedef struct {
    bool present;
    uint8_t hash[REQUEST_KEY_BYTES]; /* As RequestOutcome.key. */
    uint64_t fingerprint;            /* Of the request. */
    int64_t made_ms; /* When the client made the key, or 0 if the key doesn't say. */
} request_key;

typedef struct journal_request journal_request;
struct journal_request {
    /* A commit has a builder, and an offer a checkpoint. A read has neither. */
    record_builder build;
    void *context;
    request_key key;
    const checkpoint *offer;
    /* The rest are optional, and must not call the journal. */
    planned_versions planned;
    bool (*is_abandoned)(const journal_request *request); /* Its asker is about to withdraw it. */
    void (*on_done)(journal_request *request);

    /* The answer, which the asker releases. */
    bool done;
    status result;
    state state;       /* Durable, and current at some moment after the request arrived. */
    uint64_t position; /* Of its record, or of the state that it was judged on. */
    bool replayed;     /* The result is that of an earlier request with its key. */
    bool lacks_keys;   /* It was not judged. Keep its key's unread segments, and submit it anew. */

    /* The journal's own. */
    TAILQ_ENTRY(journal_request) link;
    uint64_t arrival; /* How many storage requests had begun before it. */
    struct request_list *list;
    bool written; /* Its batch holds its record. */
};

typedef TAILQ_HEAD(request_list, journal_request) request_list;

/* Whether asking again would change nothing but the state that is asked about. */
static inline bool request_refusal_is_final(reason why) {
    canonical_code code = reason_code(why);
    return code == CODE_INVALID_ARGUMENT || code == CODE_NOT_FOUND || code == CODE_ALREADY_EXISTS ||
           code == CODE_ABORTED || why == REASON_NOT_EMPTY;
}
