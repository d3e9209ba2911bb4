/* Iceberg table metadata: typed, immutable, and shared between versions and threads.
 * Nothing here reads a clock, draws a random number or does I/O.
 *
 * A `table_metadata` is a shared block (memory.h). Functions that make one put a reference in the
 * caller's arena; shared_retain keeps it longer. */
#pragma once

#include "lib/base/properties.h"
#include "lib/base/uuid.h"
#include "lib/iceberg/manifest_list.h"
#include "protos/growler/format/v1/table.pb-c.h"
#include "protos/growler/v1/iceberg.pb-c.h"

typedef struct table_metadata table_metadata;

typedef enum { SNAPSHOTS_ALL, SNAPSHOTS_REFERENCED } snapshot_choice;

/* Reads a metadata.json, gzipped or not. INVALID_ARGUMENT names the field at fault. */
MUST_USE status table_metadata_parse(arena *memory, slice file, const table_metadata **out);
/* Appends its JSON. The bytes are the same whether it was planned, replayed or restored. */
void table_metadata_render(const table_metadata *table, snapshot_choice snapshots, buffer *out);
/* For a gRPC reply. It may point into `table`, which the arena then holds. */
ApiTableMetadata *table_metadata_describe(arena *memory, const table_metadata *table,
                                          snapshot_choice snapshots);

/* These borrow from the table. */
uuid table_metadata_uuid(const table_metadata *table);
const char *table_metadata_location(const table_metadata *table);
/* NULL if it isn't set. */
const char *table_metadata_property(const table_metadata *table, const char *key);
/* `write.metadata.path`, or else `<location>/metadata`, with no trailing slash. */
const char *table_metadata_folder(arena *memory, const table_metadata *table);

/* What a change takes from outside. */
typedef struct {
    int64_t now_ms;
    /* Random. Whatever the change must invent, such as a new table's UUID, is derived from it. */
    uuid seed;
    /* For a new table that names no location. */
    const char *default_location;
    /* The base's metadata.json, or NULL if there is no base. */
    const char *previous_file;
    /* Whether that file exists. If so it joins `metadata-log`; if not, the log is emptied, since
     * readers open what it lists and a gap would mislead them. */
    bool previous_file_exists;

    /* Whether `commit_manifests` keeps its list inline. If not, the plan returns the file. */
    bool inline_lists;
    /* Reads a parent's list that is not inline. A failure is passed up as it is. */
    status (*read_list)(void *context, arena *memory, const char *path, slice *avro);
    void *read_list_context;
    /* A serial (see table_inline_lists) up to which every list's file is known to exist, or 0.
     * A commit that changes anything records it, and lets go of those lists' entries, but for the
     * branch heads and the newest list. */
    uint64_t lists_written_through;
} table_context;

/* A new table, with fresh column, spec and order ids. */
MUST_USE status table_create(arena *memory, const ApiTableDefinition *wanted,
                             const table_context *context, const table_metadata **out);

/* Whether one of them asserts that the table does not exist. */
bool table_requirements_create(ApiTableRequirement *const *requirements, size_t count);
/* `base` is NULL for a table that does not exist. Fails with REQUIREMENT_FAILED. */
MUST_USE status table_check_requirements(const table_metadata *base,
                                         ApiTableRequirement *const *requirements, size_t count);

typedef struct {
    const char *path;
    slice avro;
} table_list_file;

typedef struct {
    const table_metadata *next; /* The base itself if the updates changed nothing. */
    /* What turns the base into `next`. NULL if nothing changed, or if there was no base. */
    StoredMetadataDelta *delta;
    /* Files that fell off `metadata-log`, if the table asks for those to be deleted. */
    text_list expired_files;
    /* Manifest lists that the caller must write before it commits. */
    table_list_file *list_files;
    size_t list_file_count;
    text_list new_lists; /* The path of each that `commit_manifests` made, inline or not. */
} table_plan;

/* Applies updates in order and validates the result. With no base, they build a table from nothing,
 * keeping the ids that they give: the commit that follows a staged create.
 * A stale sequence number or row id is REQUIREMENT_FAILED; other faults are INVALID_ARGUMENT. */
MUST_USE status table_update(arena *memory, const table_metadata *base,
                             ApiTableUpdate *const *updates, size_t count,
                             const table_context *context, table_plan *out);

/* Replays a plan's delta, at the cost of the change and not of the table. `previous_file` is as in
 * the plan's context. A delta that doesn't fit the base is STORE_DAMAGED. */
MUST_USE status table_replay(arena *memory, const table_metadata *base, const char *previous_file,
                             const StoredMetadataDelta *delta, const table_metadata **out);

typedef enum { CODEC_STRUCTURAL, CODEC_GZIP } metadata_codec;

/* The whole metadata as it is stored. It may point into `table`, which the arena then holds. */
StoredFullMetadata *table_metadata_store(arena *memory, const table_metadata *table,
                                         metadata_codec codec);
/* Follows the stored codec. Fails with STORE_DAMAGED. */
MUST_USE status table_metadata_restore(arena *memory, const StoredFullMetadata *stored,
                                       const table_metadata **out);

/* The most that `commit_manifests` lets a manifest list hold. */
enum { TABLE_LIST_MANIFESTS_MAX = 25000 };

typedef struct {
    /* Greater for each later list of the table, on every replica and after a restore. */
    uint64_t serial;
    int64_t snapshot_id;
    const char *path;
    size_t manifest_count;
} table_inline_list;

typedef struct {
    table_inline_list *items;
    size_t count;
} table_inline_list_set;

/* In order, the inline lists whose files may not exist: those with a serial greater than both
 * `after` and the `lists_written_through` that the table has recorded. Costs only what it returns.
 */
table_inline_list_set table_inline_lists(arena *memory, const table_metadata *table,
                                         uint64_t after);

/* Whether it holds that list: a table registered anew may give the same serial to another. */
bool table_has_list(const table_metadata *table, uint64_t serial, const char *path);

/* The lists that it holds times the manifests in the newest: a bound on the work to write them. */
size_t table_held_list_weight(const table_metadata *table);

/* A snapshot's inline entries, in the file's order. The arena holds them. False if the table has no
 * such snapshot or its list is not inline. */
MUST_USE bool table_inline_entries(arena *memory, const table_metadata *table, int64_t snapshot_id,
                                   manifest_list *out);
/* Appends an inline list's file, whose bytes never change. FILE_NOT_FOUND if it is not inline. */
MUST_USE status table_render_list(const table_metadata *table, int64_t snapshot_id, buffer *out);

/* Whether some snapshots were committed with inline lists, released or not, and some with files. */
bool table_has_mixed_lists(const table_metadata *table);

/* Every file that the metadata names, for a purge. */
typedef struct {
    text_list list_files;   /* Manifest lists that must be read to find their manifests. */
    text_list inline_lists; /* The paths of inline lists, whose files may not exist. */
    text_list manifests;    /* Those in inline lists or named by snapshots, each once. */
    text_list others;       /* Logged metadata files, and statistics. */
} table_files;

table_files table_metadata_files(arena *memory, const table_metadata *table);

/* The summary key that a number stands for in the stored format, or NULL. */
const char *summary_numbered_key(uint64_t number);

/* Whether this release knows a transform such as `bucket[16]`. Any other is kept as it is. */
bool transform_is_known(const char *text);
