/* Which object is at which location: an index of a directory's entries, however they spell them. */
#pragma once

#include "lib/base/tree.h"
#include "lib/store/location.h"
#include "protos/growler/format/v1/directory.pb-c.h"

/* A model's URI may also be a web address or an opaque name, which is nobody's folder. */
bool uri_is_storage_location(const char *uri);

/* The folders that hold an entry's files, borrowed from it. None for NULL. */
text_list entry_locations(arena *memory, const StoredEntry *entry);

/* Those, and the folders that a table has moved out of. */
text_list entry_occupied(arena *memory, const StoredEntry *entry);

/* The entry is a shared block. */
void occupancy_add(tree *index, const StoredEntry *entry);
void occupancy_remove(tree *index, const StoredEntry *entry);

/* An entry with a location that is the place, holds it or lies within it; or NULL. The entry
 * `except`, and its children, don't count. */
const StoredEntry *occupancy_find(tree index, location place, uint64_t except);

/* The same, for the first that `matches`. It may be asked about an entry more than once. */
typedef bool (*occupant_test)(void *context, const StoredEntry *entry);
const StoredEntry *occupancy_search(tree index, location place, occupant_test matches,
                                    void *context);
