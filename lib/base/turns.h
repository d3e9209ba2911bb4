/* Lets threads take turns by name, to avoid wasted work. A zeroed `turns` is ready for use. */
#pragma once

#include "lib/base/call.h"
#include "lib/base/tree.h"

typedef struct {
    pthread_mutex_t lock;
    tree queues;
} turns;

/* Waits until nobody else has this name's turn, and keeps it until the arena is released. */
MUST_USE status turns_take(turns *all, const call *caller, slice name, arena *memory);
