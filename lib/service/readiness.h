#pragma once

#include "lib/base/status.h"

/* Says whether a process can do its work, or why not. `check` is called from any thread, and must
 * not block. Without one the process is always ready. */
typedef struct {
    status (*check)(void *context);
    void *context;
} readiness;

static inline MUST_USE status readiness_check(readiness ready) {
    return ready.check == NULL ? OK : ready.check(ready.context);
}
