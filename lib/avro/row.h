/* Decodes the rows of one writer's schema into the fields that a caller wants. */
#pragma once

#include "lib/avro/avro.h"
#include "lib/avro/schema.h"

typedef struct avro_plan avro_plan;

/* Matches the fields once, for all rows. */
MUST_USE status avro_plan_make(arena *memory, const avro_type *written, const avro_record *wanted,
                               const avro_plan **out);

typedef struct {
    slice input;
    /* How many more values may be read. Some take no bytes, so the input alone bounds nothing. */
    size_t values_left;
} avro_decoder;

/* The row points into the decoder's input. */
MUST_USE status avro_decode_row(arena *memory, avro_decoder *decoder, const avro_plan *plan,
                                const avro_value **out);
