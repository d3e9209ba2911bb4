/* Locks and waits. A zeroed mutex or condition is ready for use, and needs no destruction. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "lib/base/macros.h"

/* Holds the mutex until the end of the enclosing block. */
#define LOCK_SCOPE(mutex) SCOPED(pthread_mutex_unlock) pthread_mutex_t *held_ = mutex_lock(mutex)
DEFINE_SCOPED(pthread_mutex_t, pthread_mutex_unlock)

static inline pthread_mutex_t *mutex_lock(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

/* Waits for a signal, or until clock_steady_ms() reaches `until_ms`. It may wake early. */
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t until_ms);

/* Lets one thread go on, which then needs no lock: with a condition, all whom a batch wakes would
 * queue for one mutex. Zeroed, it is shut. Whoever has seen it open may free it or shut it again.
 */
typedef struct {
    atomic_int is_open;
} latch;
void latch_open(latch *gate);
/* Returns whether it is open. It may return early. */
bool latch_wait_until(latch *gate, int64_t until_ms);
static inline void latch_wait(latch *gate) {
    while (!latch_wait_until(gate, INT64_MAX)) {
    }
}

/* A joinable thread. `name`, of at most 15 bytes, shows in `top` and in debuggers. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* Gives the calling thread, and those that it starts, the least claim on the CPU, for good. */
void thread_run_last(void);
