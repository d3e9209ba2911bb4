#pragma once

#include "lib/iceberg/table/state.h"

/* Reads a metadata.json, gzipped or not, into a table that can still be edited. */
MUST_USE status table_parse(arena *memory, slice file, size_t bytes_max, table_metadata **out);
