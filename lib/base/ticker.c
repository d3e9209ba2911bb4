#include "lib/base/ticker.h"

#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"

struct ticker {
    int64_t pause_ms;
    int64_t round_ms_max;
    void (*round)(void *context, const call *caller);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    call current; /* Cancelled for good by ticker_free. */
};

static bool pause_unless_stopped(ticker *repeating) {
    int64_t until_ms = clock_steady_ms() + repeating->pause_ms;
    LOCK_SCOPE(&repeating->lock);
    while (!atomic_load(&repeating->current.cancelled) && clock_steady_ms() < until_ms) {
        condition_wait_until(&repeating->stopping, &repeating->lock, until_ms);
    }
    return !atomic_load(&repeating->current.cancelled);
}

static void *repeat(void *argument) {
    ticker *repeating = argument;
    while (pause_unless_stopped(repeating)) {
        repeating->current.deadline_ms = call_deadline_in(repeating->round_ms_max);
        repeating->round(repeating->context, &repeating->current);
    }
    return NULL;
}

ticker *ticker_new(const char *name, int64_t pause_ms, int64_t round_ms_max,
                   void (*round)(void *context, const call *caller), void *context) {
    ticker *repeating = memory_new(sizeof *repeating);
    *repeating = (ticker){
        .pause_ms = pause_ms, .round_ms_max = round_ms_max, .round = round, .context = context};
    repeating->thread = thread_start(name, repeat, repeating);
    return repeating;
}

void ticker_free(ticker *repeating) {
    {
        LOCK_SCOPE(&repeating->lock);
        atomic_store(&repeating->current.cancelled, true);
        pthread_cond_signal(&repeating->stopping);
    }
    pthread_join(repeating->thread, NULL);
    free(repeating);
}
