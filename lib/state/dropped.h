/* The life of a dropped table's entry. No clock here: the caller says what time it is. */
#pragma once

#include "lib/state/state.h"

/* How long the locations of a purged table stay closed after a run began that never finished. It
 * may only be paused, and would then delete whatever has the name of one of the table's files. */
#define PURGE_FENCE_MS INT64_C(86400000)

/* A purge that has failed for this long is given up, or its locations would be closed for ever. */
#define PURGE_EFFORT_MS (7 * PURGE_FENCE_MS)

typedef enum { DROPPED_WAITS, DROPPED_TO_PURGE, DROPPED_TO_FORGET } dropped_duty;

/* Follows the catalog's present setting, so a change holds for earlier drops too. */
int64_t dropped_expiry_ms(const catalog_settings *settings, const StoredDroppedTableEntry *dropped);

bool dropped_is_restorable(const catalog_settings *settings, const StoredDroppedTableEntry *dropped,
                           int64_t now_ms);

dropped_duty dropped_duty_at(const catalog_settings *settings,
                             const StoredDroppedTableEntry *dropped, int64_t now_ms);

/* Its last version, held by the arena. Fails with STORE_DAMAGED. */
MUST_USE status dropped_version(arena *memory, const StoredDroppedTableEntry *dropped,
                                const relation **out);

/* Its namespace's levels, then the table's name. */
text_list dropped_path(arena *memory, const directory *entries, const StoredEntry *entry);
