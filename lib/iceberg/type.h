/* Iceberg's type strings, and the default values that each type can have. */
#pragma once

#include "lib/base/base.h"

typedef enum {
    TYPE_BOOLEAN,
    TYPE_INT,
    TYPE_LONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_STRING,
    TYPE_UUID,
    TYPE_FIXED,
    TYPE_BINARY,
    /* From here to the nested types, format version 3 is needed. */
    TYPE_TIMESTAMP_NS,
    TYPE_TIMESTAMPTZ_NS,
    TYPE_UNKNOWN,
    TYPE_GEOMETRY,
    TYPE_GEOGRAPHY,
    TYPE_VARIANT,
    TYPE_STRUCT,
    TYPE_LIST,
    TYPE_MAP,
    TYPE_INVALID,
} type_kind;

typedef struct {
    type_kind kind;
    const char *text; /* The canonical spelling. */
    int64_t size;     /* A decimal's scale, or a fixed type's length. */
} column_type;

MUST_USE status type_parse(arena *memory, const char *text, column_type *out);
/* Goes by the name that the text begins with, ignoring any parameters. */
type_kind type_kind_of(const char *text);

static inline bool type_is_nested(type_kind kind) {
    return kind >= TYPE_STRUCT && kind <= TYPE_MAP;
}

static inline bool type_is_primitive(type_kind kind) {
    return kind < TYPE_VARIANT;
}

static inline int32_t type_least_format_version(type_kind kind) {
    return kind >= TYPE_TIMESTAMP_NS && kind <= TYPE_VARIANT ? 3 : 1;
}

/* Checks a default, given as JSON text, and gives its canonical text: empty for none or null. */
MUST_USE status type_check_default(arena *memory, column_type type, const char *json,
                                   const char **out);
