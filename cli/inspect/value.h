/* What one value says. Beyond its declared type, this goes by its field's name. */
#pragma once

#include "cli/inspect/decoder.h"
#include "cli/inspect/wire.h"

/* Gives `out` its value, and any note or damage. The field is no message. */
void value_describe(decoder *self, arena *memory, const ProtobufCFieldDescriptor *declared,
                    const wire_field *stored, field *out);

/* For a message, its type's name without the package. */
const char *value_type_name(const ProtobufCFieldDescriptor *declared);
const char *value_message_name(const ProtobufCMessageDescriptor *type);

/* A checksum, a hash or a random id. */
const char *value_hash(arena *memory, uint64_t bits);
/* NULL for a number that is no likely time. */
const char *value_time(arena *memory, uint64_t wall_ms);
