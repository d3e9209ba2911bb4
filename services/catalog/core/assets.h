/* Filesets and models: objects that are wholly in their entries. */
#pragma once

#include "services/catalog/core/step.h"

/* These borrow from the entry. */
ApiFileset *fileset_describe(arena *memory, const ApiIdentifier *name, const StoredEntry *entry);
ApiModel *model_describe(arena *memory, const ApiIdentifier *name, const StoredEntry *entry);
ApiModelVersion *model_version_describe(arena *memory, const ApiIdentifier *model,
                                        const StoredEntry *entry);

/* Both give NULL if there is none. */
const StoredEntry *lookup_model_version(const state *current, const StoredEntry *model,
                                        int64_t number);
const StoredEntry *lookup_model_alias(const state *current, const StoredEntry *model,
                                      const char *alias);
MUST_USE status find_model_version(const state *current, const ApiModelVersionName *name,
                                   const StoredEntry **out);

/* A version is seen by whoever sees its model. */
MUST_USE status see_model_version(const open_catalog *catalog, const state *current,
                                  const ApiModelVersionName *name, const StoredEntry **out);

/* The name that an update leaves its object with. */
const ApiIdentifier *asset_next_name(arena *memory, const ApiUpdateAsset *in);

/* For steps. */
MUST_USE status asset_set_properties(const step_run *run, StoredEntry *entry, properties next);
/* A new entry, not yet recorded. */
MUST_USE status asset_begin(const step_run *run, StoredEntry__KindCase kind,
                            const ApiIdentifier *name, const char *comment, StoredEntry **out);
/* Records the update. */
MUST_USE status asset_update(const step_run *run, StoredEntry__KindCase kind,
                             const ApiUpdateAsset *in, StoredEntry **out);
/* Checks the names, and that the folders among the values are free and can be vended for.
 * `owner` is as in check_placement. */
MUST_USE status asset_check_locations(const step_run *run, const StoredEntry *owner,
                                      const StoredEntry *next, properties named);
