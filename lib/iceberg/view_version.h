/* One version of a view. In canonical form, versions that mean the same have the same bytes. */
#pragma once

#include "lib/json/json.h"
#include "protos/growler/v1/view.pb-c.h"

/* Gives canonical form. */
MUST_USE status view_version_from_json(arena *memory, const json_t *json, ApiViewVersion **out);
void view_version_append_json(buffer *out, const ApiViewVersion *version);

/* Checks a version that is to be added, and gives a copy in canonical form. */
MUST_USE status view_version_validate(arena *memory, const ApiViewVersion *version,
                                      ApiViewVersion **out);

/* Its SQL dialects in lower case, as keys whose values are empty. */
properties view_version_dialects(arena *memory, const ApiViewVersion *version);
