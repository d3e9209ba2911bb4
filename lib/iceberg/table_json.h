/* The REST protocol's JSON as API messages, which borrow texts from the document.
 * INVALID_ARGUMENT names the field at fault, or the unknown action or requirement. */
#pragma once

#include "lib/json/json.h"
#include "protos/growler/v1/iceberg.pb-c.h"

/* From a CreateTableRequest, whose `name` and `stage-create` are the caller's to read. */
MUST_USE status table_definition_from_json(arena *memory, const json_t *create_request,
                                           ApiTableDefinition **out);
MUST_USE status table_update_from_json(arena *memory, const json_t *update, ApiTableUpdate **out);
MUST_USE status table_requirement_from_json(arena *memory, const json_t *requirement,
                                            ApiTableRequirement **out);
