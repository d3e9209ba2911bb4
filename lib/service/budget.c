#include "lib/service/budget.h"

#include "lib/base/clock.h"

enum { PATIENCE_MS = 2000 };

static budget decoded = {.limit = DECODED_BYTES_TOTAL_MAX};

void budget_init(budget *all, size_t limit) {
    *all = (budget){.limit = limit};
    TAILQ_INIT(&all->waiting);
}

static void stop_waiting(budget *all, share *own) {
    if (TAKE(own->waiting)) {
        TAILQ_REMOVE(&all->waiting, own, link);
    }
}

static void set_amount(budget *all, share *own, size_t amount) {
    all->used = all->used - own->amount + amount;
    own->amount = amount;
}

static bool fits(const budget *all, const share *own, size_t amount) {
    return amount <= own->amount || all->used - own->amount + amount <= all->limit;
}

static void evict(budget *all, share *slowest) {
    stop_waiting(all, slowest);
    set_amount(all, slowest, 0);
    slowest->evict(slowest->argument);
}

static bool make_room(budget *all, const share *own, size_t amount) {
    share *next = TAILQ_FIRST(&all->waiting);
    while (!fits(all, own, amount) && next != NULL &&
           clock_steady_ms() - next->waiting_since_ms >= PATIENCE_MS) {
        share *slowest = next;
        next = TAILQ_NEXT(slowest, link);
        if (slowest != own && slowest->amount > 0) {
            evict(all, slowest);
        }
    }
    return fits(all, own, amount);
}

bool budget_claim(budget *all, share *own, size_t amount) {
    LOCK_SCOPE(&all->mutex);
    bool has_room = make_room(all, own, amount);
    if (has_room) {
        set_amount(all, own, amount);
    }
    return has_room;
}

void budget_overdraw(budget *all, share *own, size_t amount) {
    LOCK_SCOPE(&all->mutex);
    make_room(all, own, amount);
    set_amount(all, own, amount);
}

void budget_release(budget *all, share *own) {
    LOCK_SCOPE(&all->mutex);
    stop_waiting(all, own);
    set_amount(all, own, 0);
}

void budget_evict_one(budget *all) {
    LOCK_SCOPE(&all->mutex);
    if (!TAILQ_EMPTY(&all->waiting)) {
        evict(all, TAILQ_FIRST(&all->waiting));
    }
}

size_t budget_used(budget *all) {
    LOCK_SCOPE(&all->mutex);
    return all->used;
}

void budget_set_waiting(budget *all, share *own, bool waiting) {
    LOCK_SCOPE(&all->mutex);
    if (!waiting) {
        stop_waiting(all, own);
    } else if (!own->waiting) {
        own->waiting = true;
        own->waiting_since_ms = clock_steady_ms();
        TAILQ_INSERT_TAIL(&all->waiting, own, link);
    }
}

status budget_claim_decoded(share *own, size_t bytes) {
    REQUIRE(budget_claim(&decoded, own, bytes), OVERLOADED,
            "the server is at its limit of %zu MiB for decoding large requests; try again",
            DECODED_BYTES_TOTAL_MAX / MIB);
    return OK;
}

void budget_release_decoded(share *own) {
    budget_release(&decoded, own);
}
