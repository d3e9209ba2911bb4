#include "services/catalog/core/dropped_steps.h"

#include "lib/base/clock.h"
#include "services/catalog/core/dropped_tables.h"
#include "services/catalog/core/locations.h"

#define KIND(name) STORED_ENTRY__KIND_##name

void record_dropped_table(const step_run *run, const StoredEntry *table) {
    bool purges = run->step->change->drop_table->purge;
    bool is_kept = run->current->settings.undrop_retention_ms > 0;
    if (!purges && !is_kept) {
        return;
    }
    const plan *planned = run->step->plan;
    StoredDroppedTableEntry *dropped = PROTO_NEW(run->memory, StoredDroppedTableEntry);
    PROTO_PUSH(run->memory, dropped, path, table->name);
    PROTO_SET_TEXTS(dropped, locations, PROTO_TEXTS(table->table, locations));
    PROTO_SET_TEXTS(dropped, former_locations, PROTO_TEXTS(table->table, former_locations));
    dropped->metadata_location = planned->relation.metadata_location;
    dropped->metadata = planned->version == NULL ? NULL : planned->version->full;
    dropped->drop_time_ms = clock_wall_ms();
    dropped->wants_purge = purges;

    StoredEntry *entry = entry_revise(run->memory, step_author(run), table);
    entry->kind_case = KIND(DROPPED_TABLE);
    entry->dropped_table = dropped;
    record_create(run->memory, run->current, run->record, entry);
    entry->name = arena_printf(run->memory, "%" PRIu64, entry->id);
    run->step->purge_id = is_kept ? 0 : entry->id;
}

static status plan_undrop(const step_run *run, UNUSED const StoredEntry *entry,
                          UNUSED const relation *base, plan *out) {
    arena *memory = step_lasting_memory(run);
    const StoredEntry *dropped = arena_hold(
        memory,
        shared_retain(directory_get(&run->current->entries, run->step->change->undrop_table->id)));
    const relation *version = NULL;
    TRY(dropped_version(memory, dropped->dropped_table, &version));
    TRY(version->metadata == NULL ? step_may_block(run) : OK);
    /* An engine may have deleted the files itself, as Spark does for DROP TABLE PURGE. */
    TRY(status_wrap(read_metadata(&run->access, memory, RELATION_TABLE, version, &out->relation),
                    "Cannot restore the table without its metadata"));
    out->version =
        relation_store(memory, version, (metadata_codec)run->current->settings.inline_codec);
    return OK;
}

static status check_restorable(const state *current, const StoredEntry *entry) {
    SCOPED(arena_release) arena scratch = {0};
    const StoredDroppedTableEntry *dropped = entry->dropped_table;
    REQUIRE(dropped_is_restorable(&current->settings, dropped, clock_wall_ms()), TABLE_NOT_FOUND,
            "Table %s can no longer be restored: %s",
            display_namespace(&scratch, dropped_path(&scratch, &current->entries, entry)),
            dropped->purge != NULL ? "its purge has begun"
                                   : "`growler.undrop.retention-ms` has passed since its drop");
    return OK;
}

status step_undrop_table(const step_run *run) {
    const ApiUndropTable *in = run->step->change->undrop_table;
    const StoredEntry *old = NULL;
    const StoredEntry *namespace = NULL;
    TRY(find_own_dropped_table(run->catalog, run->current, in->id, &old));
    TRY(check_restorable(run->current, old));
    TRY(find_free_place(run->current, KIND(TABLE), in->table, &namespace));
    /* An earlier step may be the one that drops it, at another version in each run. */
    const char *file = run->step->plan == NULL ? NULL : run->step->plan->relation.metadata_location;
    if (file != NULL && !text_equal(file, old->dropped_table->metadata_location)) {
        run->step->plan = NULL;
    }
    TRY(step_plan(run, NULL, plan_undrop));

    StoredEntry *entry = entry_revise(run->memory, step_author(run), old);
    entry->parent_id = namespace->id;
    entry->name = in->table->name;
    entry->kind_case = KIND(TABLE);
    entry->table = PROTO_NEW(run->memory, StoredRelationEntry);
    PROTO_SET_TEXTS(entry->table, locations, PROTO_TEXTS(old->dropped_table, locations));
    PROTO_SET_TEXTS(entry->table, former_locations,
                    PROTO_TEXTS(old->dropped_table, former_locations));
    record_remove(run->memory, run->record, old->id);
    record_create(run->memory, run->current, run->record, entry);

    const plan *planned = run->step->plan;
    planned->version->entry_id = run->step->entry_id = entry->id;
    PROTO_PUSH(run->memory, run->record, versions, planned->version);
    run->step->result = (change_result){.kind = RELATION_TABLE, .relation = planned->relation};
    run->step->result.relation.name = in->table;
    return OK;
}

static void add_attachment(arena *memory, StoredGovernance *rules, StoredAttached *attached) {
    for (size_t i = 0; i < rules->n_attachments; i++) {
        if (rules->attachments[i]->definition_id == attached->definition_id &&
            rules->attachments[i]->column == attached->column) {
            return;
        }
    }
    PROTO_PUSH(memory, rules, attachments, attached);
}

/* The namespace's rules may have kept the table from its own owner, and are about to go. So it
 * passes to the namespace's owner, who had it already, and takes the namespace's tags along. */
static void inherit_rules(const step_run *run, const StoredEntry *namespace, StoredEntry *entry) {
    StoredGovernance *rules = PROTO_NEW(run->memory, StoredGovernance);
    const char *owner = owner_of(namespace, &(bool){false});
    /* Empty would mean its creator, and no principal can have this name. */
    rules->owner = owner != NULL ? owner : text_is_empty(entry->creator) ? "" : ANONYMOUS;
    const StoredGovernance *above = namespace->governance;
    if (entry->governance != NULL) {
        rules->grants = entry->governance->grants;
        rules->n_grants = entry->governance->n_grants;
        for (size_t i = 0; i < entry->governance->n_attachments; i++) {
            PROTO_PUSH(run->memory, rules, attachments, entry->governance->attachments[i]);
        }
    }
    rules->owner_is_group = above != NULL && above->owner_is_group;
    for (size_t i = 0; above != NULL && i < above->n_attachments; i++) {
        const StoredEntry *definition = directory_get(&run->catalog->rights.registry->entries,
                                                      above->attachments[i]->definition_id);
        if (definition == NULL || definition->kind_case == KIND(TAG)) {
            add_attachment(run->memory, rules, above->attachments[i]);
        }
    }
    entry->governance = rules;
}

void record_orphaned_tables(const step_run *run, const StoredEntry *namespace) {
    arena_hold(run->memory, shared_retain(namespace));
    directory_walk walk =
        directory_children(&run->current->entries, namespace->id, KIND(DROPPED_TABLE), "");
    for (const StoredEntry *old; (old = directory_next(&walk)) != NULL;) {
        StoredEntry *entry = revise_dropped_table(run->memory, old);
        text_list path = {0};
        ARENA_PUSH(run->memory, path.items, path.count, namespace->name);
        for (size_t i = 0; i < old->dropped_table->n_path; i++) {
            ARENA_PUSH(run->memory, path.items, path.count, old->dropped_table->path[i]);
        }
        PROTO_SET_TEXTS(entry->dropped_table, path, path);
        entry->parent_id = namespace->parent_id;
        inherit_rules(run, namespace, entry);
        record_put(run->memory, run->record, entry);
    }
}

static bool note_if_dropped(void *found, const StoredEntry *entry) {
    if (entry->kind_case == KIND(DROPPED_TABLE)) {
        tree_put(found, TREE_KEY(entry->id), entry);
    }
    return false;
}

static void find_displaced(const state *current, const StoredEntry *newcomer, tree *found) {
    SCOPED(arena_release) arena scratch = {0};
    text_list folders = entry_locations(&scratch, newcomer);
    for (size_t i = 0; i < folders.count; i++) {
        location place;
        SCOPED(status_release) status parsed = location_parse(&scratch, folders.items[i], &place);
        if (!failed(parsed)) {
            occupancy_search(current->entries.by_location, place, note_if_dropped, found);
        }
    }
}

void record_displaced_tables(const step_run *run) {
    if (run->step->change->kind_case == API_CHANGE__KIND_UNDROP_TABLE) {
        return;
    }
    SCOPED(tree_release) tree found = {0};
    for (size_t i = 0; i < run->record->n_directory; i++) {
        const StoredDirectoryChange *change = run->record->directory[i];
        if (change->kind_case == STORED_DIRECTORY_CHANGE__KIND_PUT &&
            change->put->kind_case != KIND(DROPPED_TABLE)) {
            find_displaced(run->current, change->put, &found);
        }
    }
    for (tree_cursor at = tree_start(found); tree_next(&at);) {
        record_remove(run->memory, run->record, ((const StoredEntry *)at.value)->id);
    }
}
