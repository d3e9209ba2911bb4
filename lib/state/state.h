/* What a registry or a catalog holds at one position. It is a pure function of the stored bytes.
 * Copies share structure, so a reader keeps one while commits go on. */
#pragma once

#include "lib/state/directory.h"
#include "lib/state/relation.h"
#include "lib/state/settings.h"

typedef struct {
    uint64_t position; /* The number of records applied. */
    directory entries;
    tree relations; /* By entry id. */
    catalog_settings settings;
} state;

MUST_USE state state_copy(const state *original);
void state_release(state *current);
#define state_release_at state_release
/* A copy that lasts as long as the arena. */
state *state_hold(arena *memory, const state *original);

/* A table's or a view's current version, borrowed. NULL for another id. */
const relation *state_relation(const state *current, uint64_t entry_id);

/* A catalog's own entry. NULL in a registry, and once the catalog is dropped. */
const StoredEntry *state_catalog(const state *current);

/* After a failure, which is STORE_DAMAGED, the state is fit only to be released. */
MUST_USE status state_apply(state *current, const StoredRecord *record);

/* Fills the checkpoint's position, entries and versions, which borrow from the state. */
void state_store(arena *memory, const state *current, StoredCheckpoint *out);
/* `out` is to be released whether or not this succeeds. */
MUST_USE status state_restore(const StoredCheckpoint *checkpoint, state *out);
