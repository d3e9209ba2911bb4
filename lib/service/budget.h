/* Bounds on what the clients of a server hold between them. Thread-safe. See docs/limits.md. */
#pragma once

#include <sys/queue.h>

#include "lib/base/base.h"
#include "lib/base/sync.h"

/* Of each kind: gRPC's and HTTP's requests that have not been answered, and their replies. */
#define TRANSIT_BYTES_MAX (256 * MIB)
/* What the requests that handlers have take once they are decoded. */
#define DECODED_BYTES_TOTAL_MAX (512 * MIB)
/* What is no larger is left out of every sum, so that large requests can't shut out the rest. */
#define SMALL_BYTES_MAX (64 * KIB)

/* One client's part of a budget. Its owner sets the first two, and zeroes the rest. */
typedef struct share {
    /* Makes the client let go. It runs with the budget locked, and must not block. */
    void (*evict)(void *argument);
    void *argument;
    size_t amount;
    int64_t waiting_since_ms;
    bool waiting;
    TAILQ_ENTRY(share) link;
} share;

typedef struct {
    size_t limit;
    pthread_mutex_t mutex;
    size_t used;
    TAILQ_HEAD(, share) waiting; /* The longest first. */
} budget;

void budget_init(budget *all, size_t limit);

/* Both set a share's amount. To make room they evict the shares that have waited longest for their
 * clients, if that is two seconds or more. If there is still none, the first returns false and
 * changes nothing, and the second goes over the limit. */
MUST_USE bool budget_claim(budget *all, share *own, size_t amount);
void budget_overdraw(budget *all, share *own, size_t amount);
void budget_release(budget *all, share *own);

/* Evicts the share that has waited longest, however short a time that is. */
void budget_evict_one(budget *all);
size_t budget_used(budget *all);

/* Says that the server has begun, or ceased, to wait for this share's client. */
void budget_set_waiting(budget *all, share *own, bool waiting);

/* From the budget that all servers of the process share. Fails with OVERLOADED. */
MUST_USE status budget_claim_decoded(share *own, size_t bytes);
void budget_release_decoded(share *own);
