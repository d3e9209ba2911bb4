/* The schema that a file was written with. */
#pragma once

#include "lib/base/base.h"

/* For schemas and for values, which a recursive schema lets nest further. */
enum { AVRO_DEPTH_MAX = 64 };

typedef enum {
    AVRO_TYPE_NULL,
    AVRO_TYPE_BOOLEAN,
    AVRO_TYPE_INTEGER, /* int and long */
    AVRO_TYPE_ENUM,
    AVRO_TYPE_BYTES, /* bytes and string */
    AVRO_TYPE_FIXED, /* fixed, float and double */
    AVRO_TYPE_RECORD,
    AVRO_TYPE_UNION,
    AVRO_TYPE_ARRAY,
    AVRO_TYPE_MAP,
} avro_encoding;

/* A record's field, or a union's branch. */
typedef struct {
    const struct avro_type *type;
    const char *name;
    bool has_id;
    int64_t id;
} avro_member;

/* Types form a graph, which has cycles if the schema is recursive. */
typedef struct avro_type {
    avro_encoding encoding;
    int64_t size;                 /* Of a fixed. */
    const struct avro_type *item; /* Of an array or map. */
    const avro_member *members;
    size_t member_count;
} avro_type;

MUST_USE status avro_schema_parse(arena *memory, slice text, const avro_type **out);
