/* A table's parts to and from their stored messages, which table.proto describes.
 *
 * An encoder is told what precedes its value, as a whole table is stored by encoding each part as
 * if the later ones were not there yet. A decoder fails with STORE_DAMAGED. */
#pragma once

#include "lib/iceberg/table/state.h"

typedef struct {
    const char *folder; /* The usual one, with its trailing slash. */
    enum { PATH_MANIFEST_LIST, PATH_MANIFEST, PATH_METADATA } pattern;
    int64_t snapshot_id; /* For a manifest list. */
} path_habit;

/* Up to and including the last slash. */
const char *path_folder(arena *memory, const char *path);
const char *path_spell(arena *memory, path_habit habit, uint32_t number, uuid id);
StoredMetadataPath *path_encode(arena *memory, path_habit habit, const char *path);
MUST_USE status path_decode(arena *memory, path_habit habit, const StoredMetadataPath *stored,
                            const char **out);

/* Where the server puts a manifest list of its own making. `folder` has its trailing slash. */
const char *path_of_server_list(arena *memory, const char *folder, const snapshot_numbers *owner);

/* Copies of an entry in the list of `owner`: without its usual values, and with them put back.
 * One undoes the other unless such a field was null. */
ApiManifestFile *entry_abridge(arena *memory, const ApiManifestFile *entry,
                               const snapshot_numbers *owner);
ApiManifestFile *entry_expand(arena *memory, const ApiManifestFile *entry,
                              const snapshot_numbers *owner);

/* The six running totals of a summary, and the entries that change them. */
typedef struct {
    const char *total;
    const char *added;
    const char *removed;
} summary_total;

typedef enum {
    TOTAL_DATA_FILES,
    TOTAL_RECORDS,
    TOTAL_DELETE_FILES,
    TOTAL_FILES_SIZE,
    TOTAL_POSITION_DELETES,
    TOTAL_EQUALITY_DELETES,
    TOTAL_KINDS,
} total_kind;

extern const summary_total summary_totals[TOTAL_KINDS];

/* The parent's total with this summary's changes, or NULL if it can't be known. `parent` is NULL
 * for a snapshot that has none. */
const char *summary_next_total(arena *memory, total_kind kind, const properties *parent,
                               properties summary);

/* `parent` may be NULL. `ancestor` is the summary that the stored message counts back to. */
StoredSummaryDelta *summary_encode(arena *memory, const properties *parent, properties ancestor,
                                   properties summary);
MUST_USE status summary_decode(arena *memory, const properties *parent, properties ancestor,
                               const StoredSummaryDelta *stored, properties *out);

/* Both encoders' results own their texts. `last` may be NULL. */
StoredSnapshotDelta *snapshot_encode(arena *memory, const table_metadata *table,
                                     const snapshot *last, const snapshot_draft *draft);
StoredSnapshotLogDelta *snapshot_log_encode(arena *memory, const table_metadata *table,
                                            const log_entry *last, int64_t timestamp_ms,
                                            int64_t snapshot_id);
MUST_USE status snapshot_decode(arena *memory, const table_metadata *table,
                                const StoredSnapshotDelta *stored, snapshot_draft *out);
MUST_USE status snapshot_log_decode(const table_metadata *table,
                                    const StoredSnapshotLogDelta *stored, int64_t *timestamp_ms,
                                    int64_t *snapshot_id);

/* `last` may be NULL. Both results borrow from the arguments. */
StoredSchemaDelta *schema_encode(arena *memory, const definition *last, const ApiSchema *schema);
MUST_USE status schema_decode(arena *memory, const definition *last,
                              const StoredSchemaDelta *stored, ApiSchema *out);
