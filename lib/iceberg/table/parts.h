/* The JSON of a table's smaller parts, which is the same in a request and in a metadata.json.
 * What is read borrows from the document. */
#pragma once

#include "lib/json/json.h"
#include "protos/growler/v1/iceberg.pb-c.h"

MUST_USE status spec_from_json(arena *memory, const json_t *json, ApiPartitionSpec **out);
/* From the bare array of fields that format 1 has. */
MUST_USE status spec_from_json_fields(arena *memory, const json_t *fields, ApiPartitionSpec **out);
MUST_USE status order_from_json(arena *memory, const json_t *json, ApiSortOrder **out);
MUST_USE status snapshot_from_json(arena *memory, const json_t *json, ApiSnapshot **out);
MUST_USE status ref_from_json(arena *memory, const char *name, const json_t *json,
                              ApiSnapshotRef **out);
MUST_USE status statistics_from_json(arena *memory, const json_t *json, ApiStatisticsFile **out);
MUST_USE status partition_statistics_from_json(arena *memory, const json_t *json,
                                               ApiPartitionStatisticsFile **out);
MUST_USE status key_from_json(arena *memory, const json_t *json, ApiEncryptedKey **out);

/* Each fails on what Iceberg's readers would refuse. */
MUST_USE status ref_check(const ApiSnapshotRef *ref);
MUST_USE status key_check(const ApiEncryptedKey *key);

void spec_append_json(buffer *out, const ApiPartitionSpec *spec);
void spec_append_json_fields(buffer *out, const ApiPartitionSpec *spec);
void order_append_json(buffer *out, const ApiSortOrder *order);
/* Without its name. */
void ref_append_json(buffer *out, const ApiSnapshotRef *ref);
void statistics_append_json(buffer *out, const ApiStatisticsFile *file);
void partition_statistics_append_json(buffer *out, const ApiPartitionStatisticsFile *file);
void key_append_json(buffer *out, const ApiEncryptedKey *key);
