/* Shared by the two halves of the protocol. */
#pragma once

#include "lib/journal/fairness.h"
#include "lib/journal/protocol.h"

struct protocol {
    protocol_options options;

    /* The latest version seen. */
    root known;
    buffer bytes;
    object_version version;
    bool torn;
    last_write latest;

    request_list waiting; /* In order of arrival. */
    size_t request_count; /* In any list. */

    /* The one write that is in flight or in doubt, and the requests that it answers. */
    bool has_write;
    bool in_doubt; /* An earlier copy may have landed, or may still land. */
    bool went_unanswered;
    bool appending;
    batch write;
    request_list batched;
    uint64_t sequence;

    /* The write after it. It rests on `write.next`, so it is dropped unless that is known to land.
     */
    enum { SEQUEL_NONE, SEQUEL_OPEN, SEQUEL_DROPPED } sequel_phase;
    batch sequel;
    request_list judged_ahead;

    /* Storage requests are numbered from 1. `confirmed` last showed `known` to be current. */
    uint64_t begun;
    int64_t begun_ms;
    uint64_t confirmed;
    int64_t confirmed_ms;

    enum { READ_WHEN_ASKED, READ_TAIL_FIRST, READ_WHOLE_FIRST } reading;
    bool unusable;              /* The last read found damage, or was refused. */
    uint64_t incomplete_header; /* The checksum of the last that named a missing segment. */
    int64_t retry_wait_ms;
    int64_t not_before_ms;
    int64_t next_write_ms; /* Commits gather until then; reads go on. */
    fairness manners;
};

#define FOR_EACH_REQUEST(request, list)                                   \
    for (journal_request *request = TAILQ_FIRST(list), *following = NULL; \
         request != NULL && (following = TAILQ_NEXT(request, link), true); request = following)

/* protocol.c */
bool protocol_is_at_limits(const protocol *replica);
bool protocol_is_confirmed_for(const protocol *replica, const journal_request *request);
void protocol_answer(protocol *replica, journal_request *request);
void protocol_requeue_batch(protocol *replica);
void protocol_drop_sequel(protocol *replica);

/* protocol_batching.c */
typedef enum { A_READ, A_COMMIT, AN_OFFER } request_kind;
bool protocol_is_waiting(protocol *replica, request_kind wanted);
bool protocol_wants_appends(const protocol *replica, const root *version);
/* Sets `has_write`, unless nothing that waits needs one. */
void protocol_build_write(protocol *replica, moment now);
