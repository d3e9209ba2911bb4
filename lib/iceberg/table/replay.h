/* The one place where a stored change takes effect. Planning goes through it too, so a plan's table
 * is the table that every replica will have. It checks only what the table's structure relies on.
 */
#pragma once

#include "lib/iceberg/table/codec.h"

/* CHANGE(SET_LOCATION, .set_location = path) */
#define CHANGE_CASE(name) STORED_METADATA_CHANGE__CHANGE_##name
#define CHANGE(name, ...)                                                                      \
    ((StoredMetadataChange){.base = PROTOBUF_C_MESSAGE_INIT(&StoredMetadataChange_descriptor), \
                            .change_case = CHANGE_CASE(name),                                  \
                            __VA_ARGS__})

/* Appends a shallow copy. */
void delta_push(arena *memory, StoredMetadataDelta *delta, StoredMetadataChange change);
StoredMetadataProperty *delta_property(arena *memory, property pair);
StoredMetadataDefinitionId *delta_definition_id(arena *memory, definition_kind kind, int32_t id);
path_habit metadata_file_habit(arena *memory, const table_metadata *table);

/* These fail with STORE_DAMAGED. */
MUST_USE status replay_change(table_metadata *table, const StoredMetadataChange *change);
/* What follows a delta's changes. `base` may be NULL. */
MUST_USE status replay_finish(table_metadata *table, const table_metadata *base,
                              const char *previous_file, const StoredMetadataDelta *delta);
MUST_USE status replay_delta(arena *memory, const table_metadata *base, const char *previous_file,
                             const StoredMetadataDelta *delta, table_metadata **out);
