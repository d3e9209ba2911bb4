#include "lib/base/call.h"

#include "lib/base/clock.h"

enum { CANCELLATION_CHECK_MS = 200 };

int64_t call_deadline_in(int64_t duration_ms) {
    return clock_steady_ms() + duration_ms;
}

bool call_is_over(const call *caller) {
    return atomic_load(&caller->cancelled) || clock_steady_ms() >= caller->deadline_ms;
}

status call_check(const call *caller) {
    REQUIRE(clock_steady_ms() < caller->deadline_ms, DEADLINE_EXCEEDED, "the deadline passed");
    REQUIRE(!atomic_load(&caller->cancelled), CANCELLED, "the caller cancelled the call");
    return OK;
}

void call_wait(const call *caller, pthread_cond_t *condition, pthread_mutex_t *mutex) {
    int64_t next_check_ms = clock_steady_ms() + CANCELLATION_CHECK_MS;
    condition_wait_until(condition, mutex, MIN(caller->deadline_ms, next_check_ms));
}

bool call_await(const call *caller, latch *gate) {
    while (!call_is_over(caller)) {
        int64_t next_check_ms = clock_steady_ms() + CANCELLATION_CHECK_MS;
        if (latch_wait_until(gate, MIN(caller->deadline_ms, next_check_ms))) {
            return true;
        }
    }
    return false;
}
