/* Replies that show a table. */
#pragma once

#include "services/catalog/iceberg_rest/exchange.h"

/* Whether the client asked for either kind of delegation. The catalog's provider decides which. */
bool wants_credential(const exchange *self);

/* A LoadTableResult, with its ETag. */
void show_loaded_table(exchange *self, const loaded_relation *loaded, snapshot_choice snapshots);
/* Only the location and the metadata, as a commit answers. */
void show_committed_table(exchange *self, const loaded_relation *loaded);
/* A LoadCredentialsResponse. */
void show_credentials(exchange *self, const storage_access *access);

/* Makes the reply a 304 if the client has what show_loaded_table would give. */
bool answer_if_unmodified(exchange *self, const loaded_relation *loaded, snapshot_choice snapshots);

/* In the endpoints of a staged table: its locations, joined by LEVEL_SEPARATOR. */
#define STAGED_PARAMETER "staged-at"
