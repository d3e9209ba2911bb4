/* Heap memory. Running out ends the process: it holds no durable state, and limits bound its use.
 */
#pragma once

#include "lib/base/macros.h"

/* Zeroed. Release with free(). */
MUST_USE __attribute__((returns_nonnull)) void *memory_new(size_t size);
MUST_USE __attribute__((returns_nonnull)) void *memory_resize(void *block, size_t size);
MUST_USE __attribute__((returns_nonnull)) char *memory_copy_text(const char *text);

/* A zeroed block with one reference, for values that are immutable once shared, across threads too.
 * `destroy`, which may be NULL, releases what the block holds when the last reference goes. */
MUST_USE __attribute__((returns_nonnull)) void *shared_new(size_t size, void (*destroy)(void *));

/* A copy of a text as a shared block. */
MUST_USE const char *shared_text(const char *text);

/* These accept NULL. Counting a reference waits for its cache miss, so a caller with several cold
 * blocks prefetches them first. */
void shared_prefetch(const void *block);
void *shared_retain(const void *block);
void shared_release(const void *block);

/* Whether the caller holds the only reference, and so may change the block in place. */
bool shared_is_unique(const void *block);

/* For SCOPED(shared_release) on a pointer of any type. */
static inline void shared_release_at(const void *at) {
    shared_release(*(const void *const *)at);
}

/* Stores an owned reference in a variable, releasing the one that was there. */
#define SHARED_REPLACE(variable, owned)     \
    do {                                    \
        const void *replaced_ = (variable); \
        (variable) = (owned);               \
        shared_release(replaced_);          \
    } while (0)
