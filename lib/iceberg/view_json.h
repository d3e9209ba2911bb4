/* The REST protocol's view requests as messages, which borrow from the JSON.
 * INVALID_ARGUMENT names the member at fault, or the unknown action or requirement. */
#pragma once

#include "lib/json/json.h"
#include "protos/growler/v1/view.pb-c.h"

/* From a CreateViewRequest, whose `name` is left to the caller. */
MUST_USE status view_definition_from_json(arena *memory, const json_t *request,
                                          ApiViewDefinition **out);
MUST_USE status view_update_from_json(arena *memory, const json_t *update, ApiViewUpdate **out);
MUST_USE status view_requirement_from_json(arena *memory, const json_t *requirement,
                                           ApiViewRequirement **out);
