/* The JSON of the tables that were shown last. A version that is asked for again costs nothing, and
 * another version of the same table costs its differences and a copy. Thread-safe. */
#pragma once

#include "lib/iceberg/table.h"

typedef struct table_texts table_texts;

/* It keeps at most that much JSON, and the snapshots and log entries that are in it. */
MUST_USE table_texts *table_texts_new(size_t bytes_max);
void table_texts_free(table_texts *kept);

/* What table_metadata_render gives for SNAPSHOTS_ALL. The arena holds it. */
slice table_texts_get(table_texts *kept, arena *memory, const table_metadata *table);
