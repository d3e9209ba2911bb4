#include "lib/base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/memory.h"

enum { BUFFER_CAPACITY_MIN = 128 };

slice slice_part(slice whole, size_t offset, size_t size) {
    ASSERT(offset <= whole.size && size <= whole.size - offset);
    return offset == 0 ? (slice){whole.data, size} : (slice){whole.data + offset, size};
}

slice slice_from(slice whole, size_t offset) {
    return slice_part(whole, offset, whole.size - offset);
}

int slice_compare(slice left, slice right) {
    size_t common = MIN(left.size, right.size);
    int order = common == 0 ? 0 : memcmp(left.data, right.data, common);
    return order != 0 ? order : (left.size > right.size) - (left.size < right.size);
}

bool slice_equal(slice left, slice right) {
    return left.size == right.size && slice_compare(left, right) == 0;
}

bool slice_starts_with(slice whole, slice prefix) {
    return whole.size >= prefix.size && slice_equal(slice_part(whole, 0, prefix.size), prefix);
}

uint8_t *buffer_reserve(buffer *out, size_t count) {
    ASSERT(count < SIZE_MAX / 4);
    if (out->data == NULL || out->capacity - out->size <= count) {
        out->capacity = MAX(out->size + count + 1, MAX(2 * out->capacity, BUFFER_CAPACITY_MIN));
        out->data = memory_resize(out->data, out->capacity);
    }
    return out->data + out->size;
}

void buffer_append(buffer *out, slice bytes) {
    if (bytes.size > 0) {
        memcpy(buffer_reserve(out, bytes.size), bytes.data, bytes.size);
        out->size += bytes.size;
    }
}

void buffer_append_text(buffer *out, const char *text) {
    buffer_append(out, slice_of_text(text));
}

void buffer_append_byte(buffer *out, uint8_t byte) {
    buffer_reserve(out, 1)[0] = byte;
    out->size++;
}

void buffer_printf(buffer *out, const char *format, ...) {
    size_t length = 0;
    bool fitted = false;
    while (!fitted) {
        char *end = (char *)buffer_reserve(out, length);
        size_t room = out->capacity - out->size;
        va_list arguments;
        va_start(arguments, format);
        length = (size_t)vsnprintf(end, room, format, arguments);
        va_end(arguments);
        fitted = length < room;
    }
    out->size += length;
}

void buffer_release(buffer *bytes) {
    free(bytes->data);
    *bytes = (buffer){0};
}
