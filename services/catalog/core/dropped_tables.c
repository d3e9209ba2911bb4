#include "services/catalog/core/dropped_tables.h"

#include "lib/base/clock.h"
#include "services/catalog/core/entries.h"
#include "services/catalog/core/reads.h"

bool owns_dropped_table(const rights *held, const state *current, const StoredEntry *entry) {
    standing towards = standing_of(held, &current->entries, entry);
    return towards.sees && towards.owns;
}

status find_own_dropped_table(const open_catalog *catalog, const state *current, uint64_t id,
                              const StoredEntry **out) {
    const StoredEntry *entry = *out = directory_get(&current->entries, id);
    bool exists = entry != NULL && entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE;
    if (exists && owns_dropped_table(&catalog->rights, current, entry)) {
        return OK;
    }
    catalog->rights.who->met_hidden = catalog->rights.who->met_hidden || exists;
    return FAIL(TABLE_NOT_FOUND, "Dropped table does not exist: %" PRIu64, id);
}

StoredEntry *revise_dropped_table(arena *memory, const StoredEntry *old) {
    StoredEntry *entry = entry_revise(memory, old->updater, old);
    entry->dropped_table = ARENA_NEW(memory, StoredDroppedTableEntry);
    *entry->dropped_table = *old->dropped_table;
    return entry;
}

static ApiDroppedState state_of(const catalog_settings *settings,
                                const StoredDroppedTableEntry *dropped) {
    if (dropped->purge != NULL) {
        return dropped->purge->finished ? API_DROPPED_STATE__DROPPED_STATE_PURGED
                                        : API_DROPPED_STATE__DROPPED_STATE_PURGING;
    }
    return dropped_is_restorable(settings, dropped, clock_wall_ms())
               ? API_DROPPED_STATE__DROPPED_STATE_RESTORABLE
               : API_DROPPED_STATE__DROPPED_STATE_EXPIRED;
}

static ApiDroppedTable *describe(arena *memory, const state *current, const StoredEntry *entry) {
    const StoredDroppedTableEntry *dropped = entry->dropped_table;
    text_list path = dropped_path(memory, &current->entries, entry);
    ApiDroppedTable *shown = PROTO_NEW(memory, ApiDroppedTable);
    shown->id = entry->id;
    shown->table = PROTO_NEW(memory, ApiIdentifier);
    shown->table->name = path.items[--path.count];
    PROTO_SET_TEXTS(shown->table, namespace_, path);
    shown->metadata_location = dropped->metadata_location;
    shown->dropper = entry_audit(memory, entry)->updater;
    shown->drop_time_ms = dropped->drop_time_ms;
    shown->expire_time_ms = dropped_expiry_ms(&current->settings, dropped);
    shown->purge = dropped->wants_purge;
    shown->state = state_of(&current->settings, dropped);
    return shown;
}

/* A token is the last id of its page. */
status dropped_table_list(core_request request, const char *catalog, page_request page,
                          ApiListDroppedTablesResponse *out) {
    open_catalog opened;
    const state *current = NULL;
    TRY(open_and_read(request, catalog, &opened, &current));
    int64_t after = 0;
    REQUIRE(text_is_empty(page.token) || (text_to_int64(page.token, &after) && after > 0),
            INVALID_ARGUMENT, "the page token is not one that this catalog gave out");
    for (tree_cursor at = tree_seek(current->entries.by_id, TREE_KEY((uint64_t)after + 1));
         tree_next(&at);) {
        const StoredEntry *entry = at.value;
        if (entry->kind_case != STORED_ENTRY__KIND_DROPPED_TABLE ||
            !owns_dropped_table(&opened.rights, current, entry)) {
            continue;
        }
        if (page.size > 0 && out->n_tables == page.size) {
            out->next_page_token =
                arena_printf(request.memory, "%" PRIu64, out->tables[page.size - 1]->id);
            break;
        }
        PROTO_PUSH(request.memory, out, tables, describe(request.memory, current, entry));
    }
    return OK;
}
