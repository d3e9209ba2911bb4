/* Passes a commit to the replica that wrote the root last, so that replicas need not race.
 *
 * It is only an optimisation. Whoever runs a commit makes the same conditional write, and all that
 * is believed here may be wrong or out of date. A commit makes one hop at most: a replica that
 * knows of a later writer declines it, and its sender chooses again. Thread-safe. */
#pragma once

#include "lib/journal/journal.h"

typedef struct relay relay;

/* `replica_id` is random. The writer ids of this process's journals count up from it. */
MUST_USE relay *relay_new(uint64_t replica_id);
/* No commit may be under way. */
void relay_free(relay *self);

/* The way to an address where a replica may be: the start of a shared block of the transport's. */
typedef struct peer_link peer_link;
struct peer_link {
    const char *address;
    /* Asks for its replica id. It is called twice a second, on a thread of the link's own. */
    status (*identify)(const peer_link *link, const call *caller, uint64_t *replica_id);
};

/* Calls of these two must not overlap. A peer gets commits once it has identified itself. */
void relay_add_peer(relay *self, const peer_link *link);
void relay_keep_peers(relay *self, text_list addresses);
bool relay_has_peer(relay *self, const char *address);

/* What travels with a commit. */
typedef struct {
    uint64_t replica_id; /* Whom it is meant for. */
    last_write latest;
    int64_t key_made_ms;
} relay_label;

/* Before anything else is done with a commit that a peer sent. */
MUST_USE status relay_check_label(const relay *self, const relay_label *label);

/* What comes back. */
typedef struct {
    bool is_declined; /* Nothing was done. */
    reason outcome;   /* Otherwise. */
    last_write latest;
} relay_reply;

typedef struct {
    journal *log;
    request_key *key; /* One that does not say when it was made is given the time. */
    void *context;
    /* One try, whose builder begins with relay_check_place. After CONTENDED there is another. */
    status (*write_here)(void *context, commit_receipt *out);
    /* NULL keeps the commit here. Any failure but COMMIT_STATE_UNKNOWN means that the peer has not
     * run it, and never will. */
    status (*send)(void *context, const peer_link *link, const call *caller, relay_label label,
                   relay_reply *out);
    const relay_label *arrived_with; /* If a peer sent it. */

    /* Set by relay_commit. */
    enum { RELAY_RAN_HERE, RELAY_RAN_AT_PEER, RELAY_DECLINED } ending;
    last_write latest; /* For the reply to the peer that sent it. */
    relay *mover;      /* While it may still go elsewhere. */
} relay_order;

/* Returns OK if it ran at a peer, whose last reply then has the outcome, or was declined. Any
 * failure but COMMIT_STATE_UNKNOWN means that this call has applied it nowhere, and never will. */
MUST_USE status relay_commit(relay *self, const call *caller, relay_order *order);

/* CONTENDED if a peer has written since the commit was kept here. It does not block. */
MUST_USE status relay_check_place(const relay_order *order);
