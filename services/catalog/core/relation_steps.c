#include "services/catalog/core/relation_steps.h"

#include "services/catalog/core/locations.h"

static relation_kind kind_of(const StoredEntry *entry) {
    return entry->kind_case == STORED_ENTRY__KIND_TABLE ? RELATION_TABLE : RELATION_VIEW;
}

static bool is_at(const StoredEntry *entry, text_list locations) {
    text_list old = entry == NULL ? (text_list){0} : entry_locations(entry);
    bool same = old.count == locations.count;
    for (size_t i = 0; same && i < old.count; i++) {
        same = text_equal(old.items[i], locations.items[i]);
    }
    return same;
}

status find_free_place(const state *current, relation_kind kind, const ApiIdentifier *name,
                       const StoredEntry **namespace) {
    TRY(check_relation_name(name));
    TRY(find_namespace(current, PROTO_TEXTS(name, namespace_), namespace));
    const StoredEntry *taken = lookup_relation(current, name);
    SCOPED(arena_release) arena scratch = {0};
    REQUIRE(taken == NULL, ALREADY_EXISTS, "%s%s already exists: %s",
            relation_title(kind_of(taken)), kind_of(taken) == kind ? "" : " with same name",
            display_relation(&scratch, name));
    return OK;
}

const char *step_default_location(const step_run *run, const ApiIdentifier *name, uuid seed) {
    return default_location(run->catalog, run->current, step_lasting_memory(run),
                            lookup_namespace(run->current, PROTO_TEXTS(name, namespace_)),
                            name->name, seed);
}

static void record_entry(const step_run *run, relation_kind kind, StoredEntry *entry,
                         text_list locations) {
    StoredRelationEntry *details = PROTO_NEW(run->memory, StoredRelationEntry);
    PROTO_SET_TEXTS(details, locations, locations);
    entry->kind_case = relation_entry_kind(kind);
    *(kind == RELATION_TABLE ? &entry->table : &entry->view) = details;
    if (entry->id == 0) {
        record_create(run->memory, run->current, run->record, entry);
    } else {
        record_put(run->memory, run->record, entry);
    }
    run->step->entry_id = entry->id;
}

status step_put_relation(const step_run *run, relation_kind kind, const ApiIdentifier *name,
                         const StoredEntry *entry, planner make) {
    const StoredEntry *namespace = NULL;
    if (entry == NULL) {
        TRY(find_free_place(run->current, kind, name, &namespace));
    }
    TRY(step_plan(run, entry, make));
    const plan *planned = run->step->plan;
    run->step->result = (change_result){.kind = kind, .relation = planned->relation};
    run->step->result.relation.name = name;
    if (entry == NULL) {
        record_entry(run, kind, entry_new(run->memory, namespace->id, name->name),
                     planned->locations);
    } else if (planned->version != NULL && !is_at(entry, planned->locations)) {
        record_entry(run, kind, entry_revise(run->memory, entry), planned->locations);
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
    TRY(check_locations(self, out->locations));
    return check_metadata_folder(self, out->relation.metadata_location);
}

status plan_registered_file(const step_run *run, relation_kind kind, const ApiRegister *in,
                            plan *out) {
    TRY(check_metadata_folder(run->catalog->request.core, in->metadata_location));
    TRY(step_may_block(run));
    TRY(read_metadata_file(&run->access, step_lasting_memory(run), kind, in->metadata_location,
                           &out->relation));
    out->file_exists = true;
    return plan_locations(run, NULL, out);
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

static status rename_relation(const step_run *run, relation_kind kind, const ApiRename *in) {
    const StoredEntry *old = NULL;
    const StoredEntry *namespace = NULL;
    TRY(check_relation_name(in->destination));
    TRY(find_relation(run->current, kind, in->source, &old));
    TRY(find_namespace(run->current, PROTO_TEXTS(in->destination, namespace_), &namespace));
    const StoredEntry *taken = lookup_relation(run->current, in->destination);
    REQUIRE(taken == NULL, ALREADY_EXISTS, "Cannot rename %s to %s. %s already exists",
            display_relation(run->memory, in->source),
            display_relation(run->memory, in->destination), relation_title(kind_of(taken)));
    StoredEntry *entry = entry_revise(run->memory, old);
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
