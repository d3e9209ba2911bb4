#include "lib/state/dropped.h"

enum { RETRY_PAUSE_MS_MAX = 3600000 };

static int64_t after(int64_t time_ms, int64_t duration_ms) {
    int64_t sum = 0;
    return __builtin_add_overflow(time_ms, duration_ms, &sum) ? INT64_MAX : sum;
}

int64_t dropped_expiry_ms(const catalog_settings *settings,
                          const StoredDroppedTableEntry *dropped) {
    return after(dropped->drop_time_ms, settings->undrop_retention_ms);
}

bool dropped_is_restorable(const catalog_settings *settings, const StoredDroppedTableEntry *dropped,
                           int64_t now_ms) {
    return dropped->purge == NULL && settings->undrop_retention_ms > 0 &&
           now_ms < dropped_expiry_ms(settings, dropped);
}

/* The pause doubles, so that storage that stays broken does not cost a record each minute. */
static int64_t retry_time_ms(const StoredPurge *purge) {
    int64_t longest = after(purge->first_run_ms, RETRY_PAUSE_MS_MAX);
    int64_t latest = MAX(purge->latest_run_ms, purge->first_run_ms);
    return after(latest, MIN(latest, longest) - purge->first_run_ms);
}

dropped_duty dropped_duty_at(const catalog_settings *settings,
                             const StoredDroppedTableEntry *dropped, int64_t now_ms) {
    const StoredPurge *purge = dropped->purge;
    if (dropped_is_restorable(settings, dropped, now_ms)) {
        return DROPPED_WAITS;
    }
    if (purge == NULL) {
        return dropped->wants_purge ? DROPPED_TO_PURGE : DROPPED_TO_FORGET;
    }
    if (purge->finished || purge->latest_run_ms >= after(purge->first_run_ms, PURGE_EFFORT_MS)) {
        return now_ms >= after(purge->latest_run_ms, PURGE_FENCE_MS) ? DROPPED_TO_FORGET
                                                                     : DROPPED_WAITS;
    }
    return now_ms >= retry_time_ms(purge) ? DROPPED_TO_PURGE : DROPPED_WAITS;
}

status dropped_version(arena *memory, const StoredDroppedTableEntry *dropped,
                       const relation **out) {
    const table_metadata *metadata = NULL;
    if (dropped->metadata != NULL) {
        TRY(table_metadata_restore(memory, dropped->metadata, &metadata));
    }
    *out = relation_make(memory, dropped->metadata_location, metadata, metadata != NULL);
    return OK;
}

text_list dropped_path(arena *memory, const directory *entries, const StoredEntry *entry) {
    text_list path = directory_path(memory, entries, directory_get(entries, entry->parent_id));
    for (size_t i = 0; i < entry->dropped_table->n_path; i++) {
        ARENA_PUSH(memory, path.items, path.count, entry->dropped_table->path[i]);
    }
    return path;
}
