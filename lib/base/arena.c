#include "lib/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/memory.h"

#ifdef __SANITIZE_ADDRESS__
/* A block for each allocation, so that the sanitizer sees overruns. */
enum { BLOCK_BYTES_MIN = 0, BLOCK_BYTES_MAX = 0 };
#else
enum { BLOCK_BYTES_MIN = 960, BLOCK_BYTES_MAX = 64 * 1024 };
#endif
enum { ALIGNMENT = 8, ARRAY_CAPACITY_MIN = 4 };

struct arena_block {
    struct arena_block *next;
    alignas(ALIGNMENT) uint8_t bytes[];
};

struct arena_cleanup {
    struct arena_cleanup *next;
    void (*release)(void *);
    void *value;
};

static uint8_t *add_block(arena *memory, size_t size) {
    struct arena_block *block = memory_resize(NULL, sizeof *block + size);
    block->next = memory->blocks;
    memory->blocks = block;
    return block->bytes;
}

void *arena_allocate(arena *memory, size_t count, size_t size) {
    size_t wanted = 0;
    ASSERT(!__builtin_mul_overflow(count, size, &wanted) && wanted < SIZE_MAX / 2);
    wanted = roundup(MAX(wanted, 1), ALIGNMENT);
    memory->allocated += wanted;
    if (wanted > memory->room) {
        size_t block_size = MIN(BLOCK_BYTES_MIN + memory->allocated - wanted, BLOCK_BYTES_MAX);
        if (wanted > block_size / 2) {
            return memset(add_block(memory, wanted), 0, wanted);
        }
        memory->next = add_block(memory, block_size);
        memory->room = block_size;
    }
    void *result = memory->next;
    memory->next += wanted;
    memory->room -= wanted;
    return memset(result, 0, wanted);
}

void *arena_grow(arena *memory, const void *array, size_t count, size_t size) {
    bool full = count == 0 || (count >= ARRAY_CAPACITY_MIN && powerof2(count));
    if (!full) {
        return (void *)array;
    }
    void *grown = arena_allocate(memory, MAX(2 * count, ARRAY_CAPACITY_MIN), size);
    return count == 0 ? grown : memcpy(grown, array, count * size);
}

slice arena_copy(arena *memory, slice bytes) {
    uint8_t *copy = arena_allocate(memory, bytes.size + 1, 1);
    if (bytes.size > 0) {
        memcpy(copy, bytes.data, bytes.size);
    }
    return (slice){copy, bytes.size};
}

char *arena_text(arena *memory, const char *text) {
    return arena_text_from(memory, slice_of_text(text));
}

char *arena_text_from(arena *memory, slice bytes) {
    return (char *)arena_copy(memory, bytes).data;
}

char *arena_printf(arena *memory, const char *format, ...) {
    char start[512]; /* Most texts fit, and are formatted once. */
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);
    ASSERT(length >= 0);
    size_t size = (size_t)length + 1;
    char *text = ARENA_ARRAY(memory, char, size);
    if (size <= sizeof start) {
        return memcpy(text, start, size);
    }
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_defer(arena *memory, void (*release)(void *), void *value) {
    struct arena_cleanup *cleanup = ARENA_NEW(memory, struct arena_cleanup);
    *cleanup = (struct arena_cleanup){memory->cleanups, release, value};
    memory->cleanups = cleanup;
    return value;
}

static void release_shared(void *shared) {
    shared_release(shared);
}

void *arena_hold(arena *memory, const void *shared) {
    return arena_defer(memory, release_shared, (void *)shared);
}

slice arena_adopt(arena *memory, buffer *bytes) {
    buffer_reserve(bytes, 0)[0] = 0;
    buffer taken = TAKE(*bytes);
    return (slice){arena_defer(memory, free, taken.data), taken.size};
}

void arena_release(arena *memory) {
    for (struct arena_cleanup *each = memory->cleanups; each != NULL; each = each->next) {
        each->release(each->value);
    }
    while (memory->blocks != NULL) {
        struct arena_block *block = memory->blocks;
        memory->blocks = block->next;
        free(block);
    }
    *memory = (arena){0};
}
