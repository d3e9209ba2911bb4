/* Finding dropped tables, and seeing them off. */
#pragma once

#include "lib/state/dropped.h"
#include "services/catalog/core/core.h"

/* Only then may the requester list it, restore it or take its place. */
bool owns_dropped_table(const rights *held, const state *current, const StoredEntry *entry);

/* Another's fails as one that does not exist does, with TABLE_NOT_FOUND. */
MUST_USE status find_own_dropped_table(const open_catalog *catalog, const state *current,
                                       uint64_t id, const StoredEntry **out);

/* A copy whose details can be changed too. Its updater stays whoever dropped it. */
StoredEntry *revise_dropped_table(arena *memory, const StoredEntry *old);

/* retirement.c: purges or forgets it if its time is up, and says which was begun. */
MUST_USE status retire_if_due(const open_catalog *catalog, uint64_t id, dropped_duty *out);
