#include "lib/base/memory.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/log.h"

typedef struct {
    alignas(max_align_t) atomic_size_t references;
    void (*destroy)(void *);
} shared_header;

static void *checked(void *block) {
    if (block == NULL) {
        log_last_words("out of memory");
        abort();
    }
    return block;
}

void *memory_new(size_t size) {
    return checked(calloc(1, MAX(size, 1)));
}

void *memory_resize(void *block, size_t size) {
    return checked(realloc(block, MAX(size, 1)));
}

char *memory_copy_text(const char *text) {
    return checked(strdup(text));
}

static shared_header *header_of(const void *block) {
    return (shared_header *)block - 1;
}

void *shared_new(size_t size, void (*destroy)(void *)) {
    shared_header *header = memory_new(sizeof *header + size);
    atomic_init(&header->references, 1);
    header->destroy = destroy;
    return header + 1;
}

const char *shared_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(shared_new(size, NULL), text, size);
}

void *shared_retain(const void *block) {
    if (block != NULL) {
        atomic_fetch_add_explicit(&header_of(block)->references, 1, memory_order_relaxed);
    }
    return (void *)block;
}

void shared_prefetch(const void *block) {
    if (block != NULL) {
        __builtin_prefetch(header_of(block), 1);
    }
}

void shared_release(const void *block) {
    if (block == NULL) {
        return;
    }
    shared_header *header = header_of(block);
    if (atomic_fetch_sub_explicit(&header->references, 1, memory_order_acq_rel) == 1) {
        if (header->destroy != NULL) {
            header->destroy(header + 1);
        }
        free(header);
    }
}

bool shared_is_unique(const void *block) {
    return atomic_load_explicit(&header_of(block)->references, memory_order_acquire) == 1;
}
