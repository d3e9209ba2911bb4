#include "lib/journal/relay.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/ticker.h"
#include "lib/metrics/metrics.h"

enum {
    PROBE_PAUSE_MS = 500,
    PROBE_MS_MAX = 1000,
    /* Long enough for another replica to become the last writer. */
    SHUN_MS = 1000,
    /* Each refusal is a line in the peer's audit log. */
    REFUSED_PAUSE_MS = 10000,
    SENDS_MAX = 3,
    /* Each holds a worker. With the streams, they must leave some for the peers' own commits. */
    IN_FLIGHT_MAX = 500,
};
#define WRITERS_OF_A_REPLICA (UINT64_C(1) << 32)

/* A commit at a peer, which its key makes safe to give up on. */
typedef struct errand {
    call call;
    const call *caller;
    LIST_ENTRY(errand) link;
} errand;

/* A shared block. The relay's lock guards what changes. */
typedef struct {
    relay *owner;
    const peer_link *link;
    ticker *prober;
    uint64_t replica_id;
    enum { PEER_UNASKED, PEER_ANSWERS, PEER_SILENT } health;
    int64_t shunned_until_ms;
    int64_t next_probe_ms; /* The prober's own. */
    LIST_HEAD(, errand) errands;
} known_peer;

struct relay {
    uint64_t replica_id;

    pthread_mutex_t lock; /* Guards all below. */
    tree peers;           /* By address. */
    size_t in_flight;
};

relay *relay_new(uint64_t replica_id) {
    relay *self = memory_new(sizeof *self);
    self->replica_id = replica_id;
    return self;
}

void relay_free(relay *self) {
    relay_keep_peers(self, (text_list){0});
    free(self);
}

static bool is_writer_of(uint64_t replica_id, uint64_t writer_id) {
    return writer_id - replica_id < WRITERS_OF_A_REPLICA;
}

/* Peers. */

static void cancel_errands(known_peer *peer, bool all) {
    for (errand *each = LIST_FIRST(&peer->errands); each != NULL; each = LIST_NEXT(each, link)) {
        if (all || atomic_load(&each->caller->cancelled)) {
            atomic_store(&each->call.cancelled, true);
        }
    }
}

static void probe(void *context, const call *caller) {
    known_peer *peer = context;
    if (clock_steady_ms() < peer->next_probe_ms) {
        return;
    }
    uint64_t replica_id = 0;
    SCOPED(status_release) status result = peer->link->identify(peer->link, caller, &replica_id);
    if (atomic_load(&caller->cancelled)) {
        return;
    }
    if (failed(result) && peer->health != PEER_SILENT) {
        log_warning("no commits are forwarded to %s for now: %s", peer->link->address,
                    result.message);
    } else if (!failed(result) && peer->health != PEER_ANSWERS &&
               replica_id != peer->owner->replica_id) {
        log_info("commits may be forwarded to %s", peer->link->address);
    }
    if (result.reason == REASON_PERMISSION_DENIED) {
        peer->next_probe_ms = clock_steady_ms() + REFUSED_PAUSE_MS;
    }
    LOCK_SCOPE(&peer->owner->lock);
    peer->health = failed(result) ? PEER_SILENT : PEER_ANSWERS;
    peer->replica_id = replica_id;
    /* One that is stopping says so, and finishes what it has. */
    cancel_errands(peer, failed(result) && result.reason != REASON_SERVICE_UNAVAILABLE);
}

static void destroy_peer(void *block) {
    shared_release(((known_peer *)block)->link);
}

void relay_add_peer(relay *self, const peer_link *link) {
    SCOPED(shared_release) known_peer *peer = shared_new(sizeof *peer, destroy_peer);
    *peer = (known_peer){self, .link = shared_retain(link)};
    peer->prober = ticker_new("peer", PROBE_PAUSE_MS, PROBE_MS_MAX, probe, peer);
    LOCK_SCOPE(&self->lock);
    ASSERT(tree_get(self->peers, slice_of_text(link->address)) == NULL);
    tree_put(&self->peers, slice_of_text(link->address), peer);
}

static tree copy_peers(relay *self) {
    LOCK_SCOPE(&self->lock);
    return tree_copy(self->peers);
}

void relay_keep_peers(relay *self, text_list addresses) {
    SCOPED(tree_release) tree before = copy_peers(self);
    for (tree_cursor at = tree_start(before); tree_next(&at);) {
        known_peer *peer = (known_peer *)at.value;
        if (!text_list_has(addresses, peer->link->address)) {
            ticker_free(peer->prober);
            LOCK_SCOPE(&self->lock);
            cancel_errands(peer, true);
            tree_remove(&self->peers, at.key);
        }
    }
}

bool relay_has_peer(relay *self, const char *address) {
    LOCK_SCOPE(&self->lock);
    return tree_get(self->peers, slice_of_text(address)) != NULL;
}

/* Choosing. */

/* The lock is held. */
static known_peer *find_writer(const relay *self, last_write latest) {
    for (tree_cursor at = tree_start(self->peers); tree_next(&at);) {
        known_peer *peer = (known_peer *)at.value;
        if (peer->health == PEER_ANSWERS && is_writer_of(peer->replica_id, latest.writer_id) &&
            clock_steady_ms() >= peer->shunned_until_ms && self->in_flight < IN_FLIGHT_MAX) {
            return peer;
        }
    }
    return NULL;
}

static bool is_anothers(const relay *self, last_write latest) {
    return latest.position != 0 && !is_writer_of(self->replica_id, latest.writer_id);
}

static bool belongs_elsewhere(relay *self, journal *log) {
    last_write latest = journal_last_write(log);
    if (!is_anothers(self, latest)) {
        return false;
    }
    LOCK_SCOPE(&self->lock);
    return find_writer(self, latest) != NULL;
}

status relay_check_place(const relay_order *order) {
    REQUIRE(order->mover == NULL || !belongs_elsewhere(order->mover, order->log), CONTENDED,
            "another replica is writing the catalog; try again");
    return OK;
}

/* Sending. */

/* Returns a new reference to the peer, or NULL if the commit is to be written here. */
static known_peer *depart(relay *self, errand *watched, relay_label *label) {
    if (!is_anothers(self, label->latest)) {
        return NULL;
    }
    LOCK_SCOPE(&self->lock);
    known_peer *peer = find_writer(self, label->latest);
    if (peer == NULL) {
        return NULL;
    }
    label->replica_id = peer->replica_id;
    self->in_flight++;
    LIST_INSERT_HEAD(&peer->errands, watched, link);
    return shared_retain(peer);
}

static void come_back(relay *self, known_peer *peer, errand *watched, bool shuns) {
    LOCK_SCOPE(&self->lock);
    LIST_REMOVE(watched, link);
    self->in_flight--;
    if (shuns) {
        peer->shunned_until_ms = clock_steady_ms() + SHUN_MS;
    }
}

/* Whether a commit that failed so at a peer was not applied, and may fare better here. */
static bool is_peers_trouble(reason outcome) {
    return reason_code(outcome) == CODE_UNAVAILABLE || outcome == REASON_CANCELLED ||
           outcome == REASON_DEADLINE_EXCEEDED;
}

typedef enum { NO_PEER, NOT_APPLIED, ANSWERED, IN_DOUBT } sending;

static void count_sending(sending result) {
    static const metric sent = {"growler_forwarded_commits_total",
                                "Tries at passing a commit to another replica, by outcome.",
                                METRIC_COUNTER, .labels = {"outcome"}};
    static const char *const names[] = {
        [NOT_APPLIED] = "not_applied", [ANSWERED] = "answered", [IN_DOUBT] = "unknown"};
    metric_add(&sent, LABELS(names[result]), 1);
}

static sending try_peer(relay *self, const call *caller, relay_order *order, status *doubt) {
    /* With a key, half of the time is kept for writing it here. Without one, to give up could only
     * turn a late answer into none. */
    int64_t now_ms = clock_steady_ms();
    errand watched = {{.deadline_ms = now_ms + (caller->deadline_ms - now_ms) / 2},
                      .caller = caller};
    relay_label label = {.latest = journal_last_write(order->log)};
    SCOPED(shared_release) known_peer *peer = depart(self, &watched, &label);
    if (peer == NULL) {
        return NO_PEER;
    }
    request_key *key = order->key;
    /* Or a copy that was held up until the key was forgotten would be applied again. */
    if (key->present && key->made_ms == 0) {
        key->made_ms = clock_wall_ms();
    }
    label.key_made_ms = key->made_ms;
    relay_reply reply = {0};
    SCOPED(status_release)
    status sent = order->send(order->context, peer->link, key->present ? &watched.call : caller,
                              label, &reply);
    sending result = ANSWERED;
    if (sent.reason == REASON_COMMIT_STATE_UNKNOWN) {
        result = IN_DOUBT;
        *doubt = TAKE(sent);
    } else if (failed(sent) || reply.is_declined || is_peers_trouble(reply.outcome)) {
        result = NOT_APPLIED;
    } else if (reply.outcome == REASON_COMMIT_STATE_UNKNOWN && key->present) {
        result = IN_DOUBT;
        *doubt = FAIL(COMMIT_STATE_UNKNOWN, "%s does not know either", peer->link->address);
    }
    count_sending(result);
    journal_hear_of(order->log, reply.latest);
    /* A caller's impatience says nothing of the peer, and the probes find one that is silent. */
    bool was_redirected = reply.is_declined && reply.latest.position > label.latest.position;
    come_back(self, peer, &watched,
              result == NOT_APPLIED && !was_redirected && !call_is_over(caller));
    return result;
}

/* Invariant 5. A failure here leaves the peer's copy free to land, unless the key now has it. */
static status settle_doubt(const call *caller, relay_order *order, status doubt) {
    SCOPED(status_release) status unanswered = doubt;
    SCOPED(status_release) status result = OK;
    commit_receipt receipt = {0};
    order->mover = NULL;
    for (bool more = order->key->present; more && !call_is_over(caller);) {
        status_release(result);
        result = order->write_here(order->context, &receipt);
        if (!failed(result) || (receipt.is_remembered && request_refusal_is_final(result.reason))) {
            return TAKE(result);
        }
        more = result.reason == REASON_CONTENDED;
    }
    return FAIL(COMMIT_STATE_UNKNOWN,
                "the commit was forwarded, and may or may not have been applied: %s",
                failed(result) ? result.message : unanswered.message);
}

static status route(relay *self, const call *caller, relay_order *order) {
    bool has_arrived = order->arrived_with != NULL;
    for (int sends = 0;;) {
        if (has_arrived && belongs_elsewhere(self, order->log)) {
            order->ending = RELAY_DECLINED;
            return OK;
        }
        bool may_send = !has_arrived && order->send != NULL && sends < SENDS_MAX;
        order->mover = has_arrived || may_send ? self : NULL;
        status doubt = OK;
        switch (may_send ? try_peer(self, caller, order, &doubt) : NO_PEER) {
        case ANSWERED:
            order->ending = RELAY_RAN_AT_PEER;
            return OK;
        case IN_DOUBT:
            return settle_doubt(caller, order, doubt);
        case NOT_APPLIED:
            TRY(call_check(caller));
            sends++;
            continue;
        case NO_PEER:
            break;
        }
        status result = order->write_here(order->context, &(commit_receipt){0});
        if (result.reason != REASON_CONTENDED || call_is_over(caller)) {
            return result;
        }
        status_release(result);
    }
}

status relay_check_label(const relay *self, const relay_label *label) {
    REQUIRE(label->replica_id == self->replica_id, SERVICE_UNAVAILABLE,
            "another replica is at this address now");
    return OK;
}

status relay_commit(relay *self, const call *caller, relay_order *order) {
    const relay_label *label = order->arrived_with;
    order->ending = RELAY_RAN_HERE;
    if (label == NULL) {
        return route(self, caller, order);
    }
    order->key->made_ms = label->key_made_ms;
    journal_hear_of(order->log, label->latest);
    status result = route(self, caller, order);
    order->latest = journal_last_write(order->log);
    return result;
}
