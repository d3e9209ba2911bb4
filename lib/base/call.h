/* How long someone will wait for a piece of work. Every blocking function takes one. */
#pragma once

#include <stdatomic.h>

#include "lib/base/status.h"
#include "lib/base/sync.h"

typedef struct {
    int64_t deadline_ms;   /* By clock_steady_ms(). */
    atomic_bool cancelled; /* Set from any thread once the caller has gone. */
} call;

#define CALL_WITHIN_MS(duration_ms) ((call){.deadline_ms = call_deadline_in(duration_ms)})
int64_t call_deadline_in(int64_t duration_ms);

bool call_is_over(const call *caller);
/* CANCELLED or DEADLINE_EXCEEDED once the call is over. */
MUST_USE status call_check(const call *caller);

/* Waits on a condition for a short while at most, so that a loop around it notices cancellation. */
void call_wait(const call *caller, pthread_cond_t *condition, pthread_mutex_t *mutex);

/* True once the latch is open, and false if the call is over first. */
bool call_await(const call *caller, latch *gate);
