/* What a registry or a catalog holds at one position. It is a pure function of the stored bytes.
 * Copies share structure, so a reader keeps one while commits go on. */
#pragma once

#include "lib/state/directory.h"
#include "lib/state/head.h"
#include "lib/state/settings.h"

typedef struct {
    uint64_t position; /* The number of records applied. */
    directory entries;
    tree heads; /* Of tables and views, by entry id. */
    catalog_settings settings;
} state;

MUST_USE state state_copy(const state *original);
void state_release(state *current);
#define state_release_at state_release
/* A copy that lasts as long as the arena. */
state *state_hold(arena *memory, const state *original);

/* A table's or a view's current version, borrowed. NULL for another id. */
const relation_head *state_head(const state *current, uint64_t entry_id);

/* A catalog's own entry. NULL in a registry, and once the catalog is dropped. */
const StoredEntry *state_catalog(const state *current);

/* After a failure, which is STORE_DAMAGED, the state is fit only to be released. `planned` spares
 * a planner's work: it is NULL, or has for each of the record's versions NULL or the result of
 * replaying it on this very state. */
MUST_USE status state_apply(state *current, const StoredRecord *record, decoding_time when,
                            const relation *const *planned);

/* A checkpoint's position and directory, which borrow from the state. Its versions say only that
 * inline metadata is in a table segment. */
StoredCheckpoint *state_store_directory(arena *memory, const state *current);

/* The same with all metadata, which may have to be read from the segments. */
MUST_USE status state_store_whole(arena *memory, const state *current, const segment_store *store,
                                  StoredCheckpoint **out);

/* `tables` are the segments that its versions may be in. What it has in common with `similar`,
 * which may be NULL, is shared. `out` is to be released whether or not this succeeds. */
MUST_USE status state_restore(const StoredCheckpoint *checkpoint, segment_list tables,
                              const state *similar, state *out);
