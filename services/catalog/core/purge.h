/* Deleting a table's files. Metadata can name any path, so a file is deleted only if it lies within
 * the table's own locations, and within no other table's. */
#pragma once

#include "services/catalog/core/core.h"

typedef struct {
    const core *core;
    const store_access *access;
    const state *catalog;
    uint64_t entry_id;
    text_list locations;
    const state **neighbours; /* Other catalogs that have objects there. */
    size_t neighbour_count;
} file_owner;

MUST_USE status purge_files(const file_owner *owner, text_list files);

/* Deletes all that a dropped table's metadata leads to. Data stays if `gc.enabled` is false.
 * It may be interrupted and run again, and run twice at once. */
MUST_USE status purge_table(const file_owner *owner, const relation *dropped);

/* Deletes every file in the owner's locations. */
MUST_USE status purge_folders(const file_owner *owner);
