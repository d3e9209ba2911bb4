/* A table's JSON, with an index that lets another version's be copied from it. */
#pragma once

#include "lib/base/tree.h"
#include "lib/iceberg/table.h"

typedef struct {
    uint64_t ordinal;
    size_t offset; /* In the JSON. One byte, a comma or a bracket, lies before the next. */
} rendered_item;

typedef struct {
    tree values;          /* Held, so that a block that another version shares has the same text. */
    rendered_item *items; /* One for each value, and one for the end. */
} rendered_array;

/* The arrays that grow with a table's history. */
typedef enum { LONG_SNAPSHOTS, LONG_SNAPSHOT_LOG, LONG_METADATA_LOG, LONG_ARRAYS } long_array;

/* A shared block. */
typedef struct {
    uint64_t draft_number; /* The table's. */
    int32_t format_version;
    buffer json;
    rendered_array arrays[LONG_ARRAYS];
} rendition;

/* `earlier` is NULL, or of any table: the more that they share, the less is rendered.
 * It consumes `room`, which it writes into if that is large enough. */
MUST_USE const rendition *rendition_new(const table_metadata *table, const rendition *earlier,
                                        buffer room);
