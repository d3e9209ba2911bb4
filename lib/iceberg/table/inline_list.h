/* Manifest lists held in the table. Each is a version of one persistent set, so that a list costs
 * what it changed and not what it repeats. */
#pragma once

#include "lib/iceberg/table/state.h"

/* Sums over manifests' added and existing entries. They wrap, so that a removal undoes an addition.
 */
typedef struct {
    int64_t data_files;
    int64_t records;
    int64_t delete_files;
    int64_t uncounted; /* Manifests that lack counts, which format 1 allows. */
} live_counts;

/* A shared block. */
struct inline_list {
    int64_t snapshot_id;
    uint64_t serial;
    int32_t format_version; /* Fixed, so that an upgrade changes no file. */
    tree entries;           /* ApiManifestFile, by a hash of the path. */
    live_counts live;
};

/* A list to edit, which the arena holds, with the entries of `start` unless that is NULL. */
inline_list *inline_list_draft(arena *memory, const inline_list *start);
const ApiManifestFile *inline_list_find(const inline_list *list, const char *path);
/* Copies the entry, and replaces any that has its path. */
void inline_list_put(inline_list *list, const ApiManifestFile *entry);
void inline_list_remove(inline_list *list, const char *path);
/* Data before deletes, the newest first. Borrows from the list. */
manifest_list inline_list_entries(arena *memory, const inline_list *list);

uint64_t inline_list_next_serial(uint64_t last_serial, const snapshot_numbers *owner);

manifest_list_snapshot manifest_list_owner(const snapshot_numbers *numbers, int32_t format_version);
/* Appends the file of the list at `path`. */
MUST_USE status inline_list_write(const inline_list *list, const snapshot_numbers *owner,
                                  const char *path, buffer *out);

/* NULL unless the snapshot's list is inline. */
const inline_list *table_list(const table_metadata *table, int64_t snapshot_id);
void table_add_list(table_metadata *table, const inline_list *list);
/* Does nothing unless the snapshot's list is inline. */
void table_remove_list(table_metadata *table, int64_t snapshot_id);
/* Records that files exist up to that serial, and lets go of the lists that no commit will need. */
void table_release_lists(table_metadata *table, uint64_t through);

/* The earlier list that one is most like: its parent's, or else `last`, which may be NULL. */
const inline_list *inline_list_nearest(const table_metadata *table, const inline_list *last,
                                       const inline_list *list);
/* The list's snapshot is in the table. `last` is the list before it, or NULL, and `last_serial` the
 * greatest given out before it. The result borrows from the list. */
StoredInlineListDelta *inline_list_encode(arena *memory, const table_metadata *table,
                                          const inline_list *last, uint64_t last_serial,
                                          const inline_list *list);
MUST_USE status inline_list_decode(arena *memory, const table_metadata *table,
                                   const StoredInlineListDelta *stored, const inline_list **out);
