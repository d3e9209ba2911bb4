/* A thread that does something again and again, with a pause in between. */
#pragma once

#include "lib/base/call.h"

typedef struct ticker ticker;

/* The first round starts after one pause. Each is given a call that lasts `round_ms_max`. */
MUST_USE ticker *ticker_new(const char *name, int64_t pause_ms, int64_t round_ms_max,
                            void (*round)(void *context, const call *caller), void *context);
/* Cancels the round in progress, and waits for it. */
void ticker_free(ticker *repeating);
