/* A schema as it is typed and shown. */
#pragma once

#include "cli/objects/objects.h"
#include "lib/iceberg/schema_index.h"

#define COLUMN_NOTE                                                                             \
    "COLUMN is NAME:TYPE or NAME:TYPE:required, with an Iceberg type such as long, string or\n" \
    "'decimal(9,2)'. For nested types, give --schema instead.\n"
#define SCHEMA_FLAG(chosen)                                                                    \
    {                                                                                          \
        "create", {                                                                            \
            "schema", "FILE", "The columns, as Iceberg's JSON.", .text = &(chosen).schema_file \
        }                                                                                      \
    }

/* Reads the COLUMNs and PROPERTYs among the operands from `first` on, and --schema. */
MUST_USE status columns_read(const invocation *self, size_t first, ApiSchema **schema,
                             properties *typed);
/* Reads --partition-by: COLUMN or TRANSFORM(COLUMN), with commas between. */
MUST_USE status columns_read_partitioning(const invocation *self, const ApiSchema *schema,
                                          ApiPartitionSpec **out);

/* The one among `schemas` with that id. */
MUST_USE status columns_find_schema(ApiSchema *const *schemas, size_t count, int32_t id,
                                    const ApiSchema **out);
/* A new array, with an object for each field, nested ones included. */
json_t *columns_to_json(const schema_index *index);
/* As --partition-by takes it. */
const char *columns_spell_transform(arena *memory, const schema_index *index, int32_t source_id,
                                    const char *transform);
