/* Borrowed and growing runs of bytes. */
#pragma once

#include <string.h>

#include "lib/base/macros.h"

typedef struct {
    const uint8_t *data;
    size_t size;
} slice;

/* The bytes of a variable. */
#define SLICE_OF(variable) ((slice){(const uint8_t *)&(variable), sizeof(variable)})

static inline slice slice_of_text(const char *text) {
    return (slice){(const uint8_t *)text, strlen(text)};
}

/* The range must lie within the slice. */
slice slice_part(slice whole, size_t offset, size_t size);
slice slice_from(slice whole, size_t offset);

/* As memcmp orders, with a prefix before what it begins. */
int slice_compare(slice left, slice right);
bool slice_equal(slice left, slice right);
bool slice_starts_with(slice whole, slice prefix);

/* SCOPED(buffer_release) buffer out = {0}; */
typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
} buffer;

/* Room for `count` more bytes and a NUL. The caller adds what it wrote to `size`. */
uint8_t *buffer_reserve(buffer *out, size_t count);
void buffer_append(buffer *out, slice bytes);
void buffer_append_text(buffer *out, const char *text);
void buffer_append_byte(buffer *out, uint8_t byte);
PRINTF_LIKE(2) void buffer_printf(buffer *out, const char *format, ...);

static inline slice buffer_slice(const buffer *bytes) {
    return (slice){bytes->data, bytes->size};
}

/* Leaves the buffer empty and usable. */
void buffer_release(buffer *bytes);
#define buffer_release_at buffer_release
