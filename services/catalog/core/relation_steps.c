#include "services/catalog/core/relation_steps.h"

#include "services/catalog/core/locations.h"
#include "services/catalog/core/placement.h"

static bool is_at(const StoredEntry *entry, text_list locations) {
    SCOPED(arena_release) arena scratch = {0};
    text_list old = entry_locations(&scratch, entry);
    bool same = old.count == locations.count;
    for (size_t i = 0; same && i < old.count; i++) {
        same = text_equal(old.items[i], locations.items[i]);
    }
    return same;
}

const char *step_default_location(const step_run *run, const ApiIdentifier *name, uuid seed) {
    return default_location(run->catalog, run->current, step_lasting_memory(run),
                            lookup_namespace(run->current, PROTO_TEXTS(name, namespace_)),
                            name->name, seed);
}

/* A table that moves leaves its files behind, so nobody else may move in. */
static void keep_former_locations(arena *memory, const StoredEntry *old,
                                  StoredRelationEntry *details) {
    enum { FORMER_LOCATIONS_MAX = 32 };
    text_list held = entry_occupied(memory, old);
    for (size_t i = 0; i < held.count && details->n_former_locations < FORMER_LOCATIONS_MAX; i++) {
        if (!text_list_has(PROTO_TEXTS(details, locations), held.items[i])) {
            PROTO_PUSH(memory, details, former_locations, held.items[i]);
        }
    }
}

static void record_entry(const step_run *run, relation_kind kind, StoredEntry *entry,
                         text_list locations) {
    StoredRelationEntry *details = PROTO_NEW(run->memory, StoredRelationEntry);
    PROTO_SET_TEXTS(details, locations, locations);
    if (entry->kind_case == STORED_ENTRY__KIND_TABLE) {
        keep_former_locations(run->memory, entry, details);
    }
    entry->kind_case = relation_entry_kind(kind);
    *(kind == RELATION_TABLE ? &entry->table : &entry->view) = details;
    if (entry->id == 0) {
        record_create(run->memory, run->current, run->record, entry);
    } else {
        record_put(run->memory, run->record, entry);
    }
    run->step->entry_id = entry->id;
}

static status check_new_place(const step_run *run, const StoredEntry *entry, text_list locations) {
    return is_at(entry, locations) ? OK
                                   : check_placement(run->catalog, run->current, entry, locations);
}

status step_put_relation(const step_run *run, relation_kind kind, const ApiIdentifier *name,
                         const StoredEntry *entry, planner make) {
    const StoredEntry *namespace = NULL;
    if (entry == NULL) {
        TRY(find_free_place(run->current, relation_entry_kind(kind), name, &namespace));
    }
    /* Whether a place is free depends on other objects, so no plan's verdict on it is kept. */
    const plan *earlier = run->step->plan;
    if (earlier != NULL && earlier->is_misplaced) {
        SCOPED(status_release) status still = check_new_place(run, entry, earlier->locations);
        run->step->plan = failed(still) ? run->step->plan : NULL;
    }
    if (earlier != NULL && earlier->dropped_id != 0 &&
        directory_get(&run->current->entries, earlier->dropped_id) == NULL) {
        run->step->plan = NULL;
    }
    TRY(step_plan(run, entry, make));
    const plan *planned = run->step->plan;
    if (planned->version != NULL) {
        TRY(check_new_place(run, entry, planned->locations));
    }
    run->step->result = (change_result){.kind = kind, .relation = planned->relation};
    run->step->result.relation.name = name;
    if (entry == NULL) {
        record_entry(run, kind, entry_new(run->memory, step_author(run), namespace->id, name->name),
                     planned->locations);
    } else if (planned->version != NULL && !is_at(entry, planned->locations)) {
        record_entry(run, kind, entry_revise(run->memory, step_author(run), entry),
                     planned->locations);
    } else {
        run->step->entry_id = entry->id;
    }
    if (planned->version != NULL) {
        planned->version->entry_id = run->step->entry_id;
        PROTO_PUSH(run->memory, run->record, versions, planned->version);
    }
    return OK;
}

status plan_locations(const step_run *run, const StoredEntry *entry, plan *out) {
    const core *self = run->catalog->request.core;
    TRY(relation_locations(step_lasting_memory(run), &out->relation, &out->locations));
    if (is_at(entry, out->locations)) {
        return store_traits_of(out->relation.metadata_location, &(store_traits){0});
    }
    TRY(check_relation_locations(self, run->access.catalog_properties, &out->relation,
                                 out->locations));
    status placed = check_new_place(run, entry, out->locations);
    out->is_misplaced = failed(placed);
    TRY(placed);
    return check_metadata_folder(self, out->relation.metadata_location);
}

status plan_may_read(const step_run *run, const StoredEntry *entry, const char *url) {
    status readable = check_readable(run->catalog, run->current, entry, url);
    if (failed(readable)) {
        arena *memory = step_lasting_memory(run);
        plan *planned = run->step->plan;
        planned->is_misplaced = true;
        planned->locations = (text_list){0};
        ARENA_PUSH(memory, planned->locations.items, planned->locations.count,
                   arena_text(memory, url));
    }
    return readable;
}

static bool is_dropped_table(UNUSED void *context, const StoredEntry *entry) {
    return entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE;
}

status plan_registered_file(const step_run *run, relation_kind kind, const StoredEntry *entry,
                            const ApiRegisterRelation *in, plan *out) {
    TRY(check_metadata_folder(run->catalog->request.core, in->metadata_location));
    TRY(check_allowed(run->catalog, run->current, in->metadata_location));
    TRY(plan_may_read(run, entry, in->metadata_location));
    TRY(step_may_block(run));
    TRY(read_metadata_file(&run->access, step_lasting_memory(run), kind, in->metadata_location,
                           &out->relation));
    out->file_exists = true;
    location file;
    TRY(location_parse(run->memory, in->metadata_location, &file));
    const StoredEntry *dropped =
        occupancy_search(run->current->entries.by_location, file, is_dropped_table, NULL);
    out->dropped_id = dropped == NULL ? 0 : dropped->id;
    return plan_locations(run, entry, out);
}

status plan_write_file(const step_run *run, const char *url, slice bytes, plan *out) {
    TRY(step_may_block(run));
    ARENA_PUSH(step_lasting_memory(run), out->own_files.items, out->own_files.count, url);
    return store_ensure_file(&run->access, url, bytes);
}

void plan_pointer(const step_run *run, plan *out) {
    arena *memory = step_lasting_memory(run);
    out->version =
        relation_store(memory, relation_make(memory, out->relation.metadata_location, NULL, false),
                       CODEC_STRUCTURAL);
}

static status rename_relation(const step_run *run, relation_kind kind,
                              const ApiRenameRelation *in) {
    const StoredEntry *old = NULL;
    const StoredEntry *namespace = NULL;
    TRY(check_relation_name(in->destination));
    TRY(find_relation(run->current, kind, in->source, &old));
    TRY(find_namespace(run->current, PROTO_TEXTS(in->destination, namespace_), &namespace));
    const StoredEntry *taken = lookup_relation(run->current, in->destination);
    REQUIRE(taken == NULL, ALREADY_EXISTS, "Cannot rename %s to %s. %s already exists",
            display_relation(run->memory, in->source),
            display_relation(run->memory, in->destination), kind_title(taken->kind_case));
    StoredEntry *entry = entry_revise(run->memory, step_author(run), old);
    entry->parent_id = namespace->id;
    entry->name = in->destination->name;
    record_put(run->memory, run->record, entry);
    return OK;
}

status step_rename_table(const step_run *run) {
    return rename_relation(run, RELATION_TABLE, run->step->change->rename_table);
}

status step_rename_view(const step_run *run) {
    return rename_relation(run, RELATION_VIEW, run->step->change->rename_view);
}
