/* Transforms, and whether a partition spec or a sort order fits a schema. */
#pragma once

#include "lib/iceberg/schema_index.h"

enum { PARTITIONING_FIELDS_MAX = 1000 };

/* A transform that this release doesn't know is kept as it is, as Iceberg asks. */
MUST_USE status transform_canonical(arena *memory, const char *text, const char **out);

/* Editable copies, with canonical transforms and nothing unspecified. NULL gives an empty one. */
MUST_USE status spec_canonical(arena *memory, const ApiPartitionSpec *spec, ApiPartitionSpec **out);
MUST_USE status order_canonical(arena *memory, const ApiSortOrder *order, ApiSortOrder **out);

/* What every spec of a table must meet, even one whose columns are gone. Java checks the names
 * whenever the schema changes, and the types too when it loads the table. */
MUST_USE status spec_check_names(const ApiPartitionSpec *spec, const schema_index *schema);
MUST_USE status spec_check_readable(const ApiPartitionSpec *spec, const schema_index *schema);
/* What a spec or an order must meet to be written with. */
MUST_USE status spec_check(const ApiPartitionSpec *spec, const schema_index *schema);
MUST_USE status order_check(const ApiSortOrder *order, const schema_index *schema);

/* The greatest of its field ids, or what comes before the first. */
int32_t spec_last_field_id(const ApiPartitionSpec *spec);

/* A checked copy, with its columns and partition fields numbered as in a new table. */
MUST_USE status definition_with_fresh_ids(arena *memory, const ApiTableDefinition *given,
                                          const ApiSchema *validated, ApiTableDefinition **out);
