/* What the parts of the decoder share. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "cli/inspect/decode.h"
#include "lib/base/tree.h"

typedef struct {
    arena *memory;
    slice object;
    field_sink sink;
    findings found;
    const char *part; /* The header, checkpoint or frame being decoded, to say where damage is. */
    uint8_t *secret;  /* As in the findings. */
    size_t inflated_room; /* In bytes. */
    tree entry_names;     /* By id, as far as the object has been read. */
} decoder;

/* Passes a field on, one level below `parent`, which is NULL for the outermost. */
void decoder_emit(decoder *self, const field *parent, field *next);
/* Bytes that make no field. */
void decoder_emit_unreadable(decoder *self, const field *parent, slice bytes, const char *damage);

/* Slices here are parts of the object. */
static inline size_t decoder_offset(const decoder *self, slice part) {
    return (size_t)(part.data - self->object.data);
}

void decoder_hide(decoder *self, slice part);
/* The part up to its first hidden byte. */
slice decoder_visible(const decoder *self, slice part);
/* That much as a text, with `?` for a NUL or for what is not UTF-8. */
const char *decoder_text(const decoder *self, arena *memory, slice part);
