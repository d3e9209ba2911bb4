/* Iceberg schemas, held as flat lists of fields. Faults are INVALID_ARGUMENT or LIMIT_EXCEEDED.
 * Results may borrow from the arguments. */
#pragma once

#include "lib/json/json.h"
#include "protos/growler/v1/iceberg.pb-c.h"

enum { SCHEMA_FIELDS_MAX = 100000, SCHEMA_DEPTH_MAX = 100 };

/* Checks a schema from outside, and gives a copy in canonical form: one spelling for each type and
 * default, and identifier ids in order. If every id is 0, the copy has ids by position.
 * The functions below take only such schemas. */
MUST_USE status schema_validate(arena *memory, const ApiSchema *schema, ApiSchema **out);
/* The same, but 0 is an id like any other. */
MUST_USE status schema_validate_numbered(arena *memory, const ApiSchema *schema, ApiSchema **out);

/* Validates too. An absent `schema-id` is 0. */
MUST_USE status schema_from_json(arena *memory, const json_t *json, ApiSchema **out);
void schema_append_json(buffer *out, const ApiSchema *schema);

int32_t schema_highest_field_id(const ApiSchema *schema);

/* Refuses the types and defaults that a table's format version lacks. */
MUST_USE status schema_check_format(const ApiSchema *schema, int32_t format_version);

/* A copy numbered from 1 as a new table is, with its fields in the same positions. */
ApiSchema *schema_with_fresh_ids(arena *memory, const ApiSchema *schema);
