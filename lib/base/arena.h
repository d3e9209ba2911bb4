/* Memory that is released all at once, usually when a request ends. Not thread-safe.
 *
 *     SCOPED(arena_release) arena scratch = {0};
 */
#pragma once

#include "lib/base/bytes.h"
#include "lib/base/macros.h"

typedef struct arena {
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    uint8_t *next;
    size_t room;
    size_t allocated; /* Bytes handed out so far. */
} arena;

/* Zeroed. */
MUST_USE __attribute__((returns_nonnull)) void *arena_allocate(arena *memory, size_t count,
                                                               size_t size);
#define ARENA_NEW(memory, type) ((type *)arena_allocate(memory, 1, sizeof(type)))
#define ARENA_ARRAY(memory, type, count) ((type *)arena_allocate(memory, count, sizeof(type)))

/* Appends to an array that began empty and has grown by this macro alone. */
#define ARENA_PUSH(memory, array, count, ...)                                         \
    do {                                                                              \
        (array) = arena_grow(memory, (array), (count), sizeof(__typeof__(*(array)))); \
        (array)[count] = (__VA_ARGS__);                                               \
        (count)++;                                                                    \
    } while (0)
MUST_USE __attribute__((returns_nonnull)) void *arena_grow(arena *memory, const void *array,
                                                           size_t count, size_t size);

/* A copy with a NUL after its last byte. */
slice arena_copy(arena *memory, slice bytes);
char *arena_text(arena *memory, const char *text);
char *arena_text_from(arena *memory, slice bytes);
PRINTF_LIKE(2) char *arena_printf(arena *memory, const char *format, ...);

/* Calls `release(value)` when the arena is released, the latest first. Returns the value. */
void *arena_defer(arena *memory, void (*release)(void *), void *value);
/* Takes over a reference to a shared block (memory.h), and returns the block. */
void *arena_hold(arena *memory, const void *shared);
/* Takes over a buffer's bytes, which end in a NUL, and leaves the buffer empty. */
slice arena_adopt(arena *memory, buffer *bytes);

/* Leaves the arena empty and usable. */
void arena_release(arena *memory);
#define arena_release_at arena_release
