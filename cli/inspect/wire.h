/* Finds where protobuf fields lie. protobuf-c tells no offsets, and gives nothing of a message that
 * has a fault. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "lib/base/base.h"

typedef struct {
    uint32_t number;
    ProtobufCWireType type;
    slice whole;
    slice payload;    /* What follows the tag and any length. */
    uint64_t integer; /* The value, or else the length that it claims. */
    bool is_cut;      /* It claims more bytes than there are, and has been given the rest. */
} wire_field;

/* Both read from the start of `rest` and move it on, or else leave it as it was. The second is for
 * a value with no tag. */
MUST_USE bool wire_next(slice *rest, wire_field *out);
MUST_USE bool wire_next_value(slice *rest, ProtobufCWireType type, wire_field *out);

ProtobufCWireType wire_type_of(ProtobufCType type);

/* The first value in a message of the field with this name, if its type has one. */
MUST_USE bool wire_find(slice message, const ProtobufCMessageDescriptor *type, const char *name,
                        wire_field *out);
size_t wire_count(slice message, const ProtobufCMessageDescriptor *type, const char *name);
