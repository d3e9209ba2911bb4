/* Manifest lists (snap-*.avro), and the file names in a manifest. Nothing here does I/O. */
#pragma once

#include "lib/base/uuid.h"
#include "protos/growler/v1/manifest.pb-c.h"

typedef struct {
    ApiManifestFile **items;
    size_t count;
} manifest_list;

/* The snapshot that a list belongs to. */
typedef struct {
    int32_t format_version; /* The table's: 1, 2 or 3. */
    int64_t snapshot_id;
    bool has_parent;
    int64_t parent_snapshot_id;
    int64_t sequence_number; /* 0 in format 1. */
    int64_t first_row_id;    /* Format 3 only. */
} manifest_list_snapshot;

/* Reads any writer's list, of any table format. The entries of a format 1 list get data content
 * and the sequence number 0. Fails with INVALID_ARGUMENT or LIMIT_EXCEEDED. */
MUST_USE status manifest_list_read(arena *memory, slice file, manifest_list *out);

/* Checks a client's entry. `partition_field_count` is the number of fields in the spec that the
 * entry names. INVALID_ARGUMENT names the field at fault. */
MUST_USE status manifest_file_validate(const ApiManifestFile *entry, int32_t format_version,
                                       size_t partition_field_count);

/* Gives entries what they inherit from their snapshot: its id, its sequence number and, in format
 * 3, row ids. An entry that inherits nothing is the same pointer in `out`; the others are shallow
 * copies. `added_rows` is the snapshot's `added-rows`, and 0 before format 3.
 * INVALID_ARGUMENT if an entry can't be in this snapshot's list. */
MUST_USE status manifest_list_inherit(arena *memory, manifest_list entries,
                                      const manifest_list_snapshot *snapshot, manifest_list *out,
                                      int64_t *added_rows);

/* Appends the file's bytes, which depend on the arguments alone. It applies manifest_list_inherit,
 * which changes nothing a second time, and fails only where that does. */
MUST_USE status manifest_list_write(manifest_list entries, const manifest_list_snapshot *snapshot,
                                    uuid sync_marker, buffer *out);

/* The data and delete files that a manifest holds as added or existing. Deletion vectors that share
 * a file repeat its path. Fails with INVALID_ARGUMENT or LIMIT_EXCEEDED. */
MUST_USE status manifest_read_live_paths(arena *memory, slice file, text_list *out);
