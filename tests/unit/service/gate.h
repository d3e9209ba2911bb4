/* Holds threads at a known point, so that a test never depends on timing. Zeroed, it is shut. */
#pragma once

#include "lib/base/call.h"

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    int arrived;
    bool open;
} gate;

/* Long enough that only a broken test reaches it. */
#define PATIENT_CALL CALL_WITHIN_MS(20000)

/* Arrives, then waits until the gate opens or the call is over. */
static inline MUST_USE status gate_pass(gate *self, const call *caller) {
    LOCK_SCOPE(&self->mutex);
    self->arrived++;
    pthread_cond_broadcast(&self->changed);
    while (!self->open) {
        TRY(call_check(caller));
        call_wait(caller, &self->changed, &self->mutex);
    }
    return OK;
}

static inline MUST_USE status gate_await(gate *self, int arrivals) {
    call patience = PATIENT_CALL;
    LOCK_SCOPE(&self->mutex);
    while (self->arrived < arrivals) {
        TRY(call_check(&patience));
        call_wait(&patience, &self->changed, &self->mutex);
    }
    return OK;
}

static inline void gate_open(gate *self) {
    LOCK_SCOPE(&self->mutex);
    self->open = true;
    pthread_cond_broadcast(&self->changed);
}
