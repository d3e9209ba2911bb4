/* A table, as its committer has it and as a replica has it that sees only the stored bytes. */
#pragma once

#include "lib/iceberg/table.h"
#include "lib/proto/proto.h"
#include "tests/unit/harness.h"

#define FOLDER "s3://bucket/db/events/metadata/"

/* SET(entry, first_row_id, FIRST_ROW_ID, 7) */
#define SET(entry, field, FIELD, value)                                                \
    ((entry)->optional_##field##_case = API_MANIFEST_FILE__OPTIONAL_##FIELD##_##FIELD, \
     (entry)->field = (value))

/* UPDATE(memory, SET_LOCATION, .set_location = path) */
#define UPDATE(memory, name, ...)                                                             \
    proto_copy(memory,                                                                        \
               &(ApiTableUpdate){.base = PROTOBUF_C_MESSAGE_INIT(&ApiTableUpdate_descriptor), \
                                 .update_case = API_TABLE_UPDATE__UPDATE_##name,              \
                                 __VA_ARGS__}                                                 \
                    .base)

typedef struct {
    arena *memory;
    table_context context;
    const table_metadata *table;
    const table_metadata *replica;
    const table_metadata *previous; /* The base of the latest commit, */
    slice stored;                   /* and its delta. */
    table_list_file *files;         /* What storage holds. */
    size_t file_count;
    size_t reads;
} fixture;

/* With one column, partitioned by it, and with inline lists. */
fixture *new_table(arena *memory, int format_version);

/* A commit that succeeds is replayed on the replica, which must then equal the table. */
MUST_USE status try_commit(fixture *on, ApiTableUpdate *update);
MUST_USE status try_manifests(fixture *on, ApiCommitManifests *change);

/* A new manifest of one file, named as Iceberg's libraries name them. */
ApiManifestFile *new_entry(fixture *on, int64_t rows);
ApiCommitManifests *adding(fixture *on, ApiManifestFile *entry);
/* Returns the new snapshot. */
const ApiSnapshot *append(fixture *on, ApiManifestFile *entry);
void remove_snapshot(fixture *on, int64_t id);

const ApiTableMetadata *described(fixture *on);
const ApiSnapshot *newest(fixture *on);
/* NULL if it is absent. */
const char *summary_value(fixture *on, const ApiSnapshot *of, const char *key);
/* From its inline list if it has one, or else from storage. */
slice list_bytes(fixture *on, const ApiSnapshot *of);
manifest_list listed(fixture *on, const ApiSnapshot *of);

/* Writes the inline lists to storage, and tells the next commit so. */
void write_lists(fixture *on);
/* The table, stored in full and read back. */
const table_metadata *restored(fixture *on, metadata_codec codec);
void check_same_table(const table_metadata *left, const table_metadata *right);
