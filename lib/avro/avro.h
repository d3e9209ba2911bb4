/* Avro object container files, with the field ids that Iceberg adds to their schemas.
 * https://avro.apache.org/docs/1.12.0/specification/
 *
 * An `avro_record` describes the fields that the caller cares about. It is the whole schema of a
 * file being written, and a projection of a file being read. */
#pragma once

#include "lib/base/properties.h"
#include "lib/base/uuid.h"

typedef enum {
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_STRING,
    AVRO_BYTES,
    AVRO_RECORD,
    AVRO_RECORD_ARRAY,
} avro_kind;

typedef struct {
    int32_t id;
    const char *name;
    avro_kind kind;
    bool optional;                    /* It may be null, or absent from a file being read. */
    const char *alias;                /* Another name that it may have when read, or NULL. */
    const struct avro_record *record; /* For AVRO_RECORD and AVRO_RECORD_ARRAY. */
    int32_t element_id;               /* For AVRO_RECORD_ARRAY. */
} avro_field;

typedef struct avro_record {
    const char *name;
    const avro_field *fields;
    size_t count;
} avro_record;

/* A row is an array of values, one for each field of its record. A zeroed value is null. */
typedef struct avro_value {
    bool present;
    int64_t number;                /* For booleans, ints and longs. */
    slice bytes;                   /* For bytes, and for strings: UTF-8 with no NUL. */
    const struct avro_value *rows; /* One row for a record; `count` in a row for an array. */
    size_t count;
} avro_value;

/* The row lasts only for the call. A failure ends the reading. */
typedef status (*avro_visitor)(void *context, const avro_value *row);

/* Visits each row of any writer's file. A field is found by its id, or by name if the file gives it
 * no id; the rest are skipped. Time and memory are linear in the file's size and in
 * `inflated_bytes_max`, which caps all blocks together. Fails with INVALID_ARGUMENT or
 * LIMIT_EXCEEDED, possibly after some rows were visited. */
MUST_USE status avro_read(slice file, const avro_record *record, size_t inflated_bytes_max,
                          avro_visitor visit, void *context);

/* Appends a row's encoding. Only an optional field may be null. */
void avro_encode_row(const avro_record *record, const avro_value *row, buffer *out);

/* Appends an uncompressed file of `row_count` encoded rows. Equal arguments give equal bytes. */
void avro_write(const avro_record *record, properties metadata, uuid sync_marker, slice rows,
                size_t row_count, buffer *out);
