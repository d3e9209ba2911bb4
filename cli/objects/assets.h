/* What the commands for filesets, models and their versions share. */
#pragma once

#include "cli/objects/objects.h"

/* An object_kind's `update` and `rename`. */
ApiChange *assets_update(invocation *self, const ApiObjectName *name, ApiPropertyChanges *changes);
ApiChange *assets_rename(invocation *self, const ApiObjectName *name, const ApiObjectName *to);

/* One URL, or a list of LABEL=URL with commas between. NULL gives none. */
MUST_USE status assets_read_locations(arena *memory, const char *typed, properties *out);

/* Every version of a model, from the oldest. */
MUST_USE status assets_list_versions(invocation *self, const ApiObjectName *model,
                                     ApiListModelVersionsResponse *out);
