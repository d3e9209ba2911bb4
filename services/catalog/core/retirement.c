/* The end of a dropped table. A run of a purge is a record, the deletions, and another record.
 *
 * From the first record on, the table cannot be restored and nothing can take its place. The entry
 * goes, and opens the place, only once every run that began has finished: one that has not may be
 * paused just before a deletion. As it may also be dead, PURGE_FENCE_MS bounds the wait. */
#include "lib/base/clock.h"
#include "lib/json/json.h"
#include "services/catalog/core/dropped_tables.h"
#include "services/catalog/core/entries.h"
#include "services/catalog/core/purge.h"

typedef struct {
    uint64_t id;
    dropped_duty begun;
} retirement;

static const StoredEntry *lookup_dropped(const state *current, uint64_t id) {
    const StoredEntry *entry = directory_get(&current->entries, id);
    bool exists = state_catalog(current) != NULL && entry != NULL &&
                  entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE;
    return exists ? entry : NULL;
}

static dropped_duty duty_of(const state *current, const StoredEntry *entry) {
    return entry == NULL
               ? DROPPED_WAITS
               : dropped_duty_at(&current->settings, entry->dropped_table, clock_wall_ms());
}

static StoredPurge *record_purge(arena *memory, StoredRecord *record, const StoredEntry *old) {
    StoredEntry *entry = revise_dropped_table(memory, old);
    StoredPurge *purge = old->dropped_table->purge;
    entry->dropped_table->purge =
        purge != NULL ? PROTO_COPY(memory, purge) : PROTO_NEW(memory, StoredPurge);
    record_put(memory, record, entry);
    return entry->dropped_table->purge;
}

static status build_beginning(void *context, const state *current, arena *memory,
                              StoredRecord *record) {
    retirement *job = context;
    const StoredEntry *entry = lookup_dropped(current, job->id);
    job->begun = duty_of(current, entry);
    if (job->begun == DROPPED_TO_FORGET) {
        record_remove(memory, record, job->id);
    } else if (job->begun == DROPPED_TO_PURGE) {
        StoredPurge *purge = record_purge(memory, record, entry);
        purge->latest_run_ms = MAX(purge->latest_run_ms, clock_wall_ms());
        purge->first_run_ms = purge->open_runs == 0 ? purge->latest_run_ms : purge->first_run_ms;
        purge->open_runs++;
    }
    return OK;
}

static status build_ending(void *context, const state *current, arena *memory,
                           StoredRecord *record) {
    const StoredEntry *entry = lookup_dropped(current, ((const retirement *)context)->id);
    if (entry != NULL && entry->dropped_table->purge->open_runs <= 1) {
        record_remove(memory, record, entry->id);
    } else if (entry != NULL) {
        StoredPurge *purge = record_purge(memory, record, entry);
        purge->open_runs--;
        purge->finished = true;
        record->directory[0]->put->dropped_table->metadata = NULL;
    }
    return OK;
}

static bool holds_any(const state *catalog, text_list folders) {
    SCOPED(arena_release) arena scratch = {0};
    for (size_t i = 0; i < folders.count; i++) {
        location place;
        SCOPED(status_release) status parsed = location_parse(&scratch, folders.items[i], &place);
        if (!failed(parsed) &&
            occupancy_find(catalog->entries.by_location, place, NO_PARENT) != NULL) {
            return true;
        }
    }
    return false;
}

/* The table may have been registered in another catalog since, which its own cannot know. */
static status find_neighbours(const open_catalog *catalog, arena *memory, file_owner *owner) {
    core_request request = catalog->request;
    request.memory = memory;
    const state *registry = NULL;
    TRY(core_read_registry(request, &registry));
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         registry_next_catalog(registry, &at, &each);) {
        if (slice_equal(SLICE_OF(each.uuid), SLICE_OF(catalog->registered.uuid))) {
            continue;
        }
        SCOPED(arena_release) arena scratch = {0};
        const state *other = NULL;
        TRY(status_wrap(journal_read(journals_catalog(request.core->journals, each.uuid, &scratch),
                                     request.call, 0, &scratch, &other),
                        "cannot tell whether the catalog %s.%s has its files", each.metalake->name,
                        each.entry->name));
        if (state_catalog(other) != NULL && holds_any(other, owner->locations)) {
            ARENA_PUSH(memory, owner->neighbours, owner->neighbour_count,
                       state_hold(memory, other));
        }
    }
    return OK;
}

status retire_if_due(const open_catalog *catalog, uint64_t id, dropped_duty *out) {
    SCOPED(arena_release) arena scratch = {0};
    core_request request = catalog->request;
    *out = DROPPED_WAITS;
    TRY(turns_take(&request.core->committers, request.call,
                   slice_of_text(arena_printf(&scratch, "%s#%" PRIu64, catalog->uuid_text, id)),
                   &scratch));
    const state *current = NULL;
    TRY(journal_read(catalog->log, request.call, 0, &scratch, &current));
    const StoredEntry *entry = lookup_dropped(current, id);
    if (duty_of(current, entry) == DROPPED_WAITS) {
        return OK;
    }
    store_access access = catalog_file_access(catalog, current, &scratch);
    file_owner owner = {request.core, &access, .entry_id = id,
                        .locations = entry_occupied(&scratch, entry)};
    TRY(entry->dropped_table->wants_purge ? find_neighbours(catalog, &scratch, &owner) : OK);

    retirement job = {.id = id};
    commit_receipt receipt;
    TRY(commit_here(request, catalog->log,
                    (commit_order){.build = build_beginning, .context = &job}, &scratch, &receipt));
    *out = job.begun;
    if (job.begun != DROPPED_TO_PURGE) {
        return OK;
    }
    owner.catalog = receipt.state;
    const relation *version = NULL;
    TRY(dropped_version(&scratch, entry->dropped_table, &version));
    /* A run that fails stays open, as a deletion that got no answer may still land. */
    TRY(purge_table(&owner, version));
    return commit_here(request, catalog->log,
                       (commit_order){.build = build_ending, .context = &job}, &scratch, &receipt);
}

status dropped_table_retire(core_request request, const char *catalog, uint64_t id) {
    open_catalog opened;
    const state *current = NULL;
    TRY(catalog_open(request, catalog, &opened));
    TRY(catalog_read(&opened, READ_CURRENT, &current));
    const StoredEntry *entry = lookup_dropped(current, id);
    if (entry == NULL) {
        return OK;
    }
    dropped_duty begun = DROPPED_WAITS;
    status result = retire_if_due(&opened, id, &begun);
    if (begun != DROPPED_WAITS) {
        text_list path = dropped_path(request.memory, &current->entries, entry);
        AUDIT_CHANGE(request, begun == DROPPED_TO_PURGE ? "purge_table" : "forget_table",
                     json_pack("{ss so}", "catalog", catalog, "object", json_from_texts(path)));
    }
    return result;
}
