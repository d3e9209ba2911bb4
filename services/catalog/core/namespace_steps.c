#include "services/catalog/core/dropped_steps.h"
#include "services/catalog/core/reads.h"

static void show(const step_run *run, text_list levels, const StoredEntry *entry) {
    arena *memory = step_lasting_memory(run);
    run->step->result.namespace = namespace_describe(memory, levels, PROTO_COPY(memory, entry));
}

static status check_free(const step_run *run, text_list levels) {
    TRY(check_namespace_name(levels));
    REQUIRE(lookup_namespace(run->current, levels) == NULL, ALREADY_EXISTS,
            "Namespace already exists: %s", display_namespace(run->memory, levels));
    return OK;
}

static StoredEntry *add_namespace(const step_run *run, uint64_t parent_id, const char *name) {
    StoredEntry *entry = entry_new(run->memory, step_author(run), parent_id, name);
    entry->kind_case = STORED_ENTRY__KIND_NAMESPACE;
    entry->namespace_ = PROTO_NEW(run->memory, StoredNamespaceEntry);
    record_create(run->memory, run->current, run->record, entry);
    return entry;
}

status step_create_namespace(const step_run *run) {
    const ApiNamespace *in = run->step->change->create_namespace;
    text_list levels = PROTO_TEXTS(in, levels);
    TRY(check_free(run, levels));
    TRY(check_plain_properties(PROTO_MAP(run->memory, in, properties)));
    uint64_t parent_id = CATALOG_ENTRY_ID;
    for (size_t i = 0; i + 1 < levels.count; i++) {
        const StoredEntry *parent =
            directory_find(&run->current->entries, parent_id, GROUP_NAMESPACES, levels.items[i]);
        parent_id =
            parent != NULL ? parent->id : add_namespace(run, parent_id, levels.items[i])->id;
    }
    StoredEntry *entry = add_namespace(run, parent_id, levels.items[levels.count - 1]);
    PROTO_SET_MAP(run->memory, entry, properties, PROTO_MAP(run->memory, in, properties));
    show(run, levels, entry);
    return OK;
}

status step_update_namespace(const step_run *run) {
    const ApiUpdateNamespace *in = run->step->change->update_namespace;
    const StoredEntry *old = NULL;
    TRY(find_namespace(run->current, PROTO_TEXTS(in, namespace_), &old));
    properties before = PROTO_MAP(run->memory, old, properties);
    properties after;
    TRY(change_properties(run->memory, before, in->properties, &after));
    TRY(check_plain_properties(after));
    text_list *missing = &run->step->result.missing_keys;
    for (size_t i = 0; in->properties != NULL && i < in->properties->n_remove; i++) {
        if (properties_get(before, in->properties->remove[i]) == NULL) {
            ARENA_PUSH(step_lasting_memory(run), missing->items, missing->count,
                       in->properties->remove[i]);
        }
    }
    StoredEntry *entry = entry_revise(run->memory, step_author(run), old);
    PROTO_SET_MAP(run->memory, entry, properties, after);
    if (!properties_equal(before, after)) {
        record_put(run->memory, run->record, entry);
    }
    show(run, PROTO_TEXTS(in, namespace_), entry);
    return OK;
}

static size_t depth_below(const state *current, uint64_t id) {
    size_t deepest = 0;
    directory_walk walk =
        directory_children(&current->entries, id, STORED_ENTRY__KIND_NAMESPACE, "");
    for (const StoredEntry *child; (child = directory_next(&walk)) != NULL;) {
        size_t depth = 1 + depth_below(current, child->id);
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

status step_rename_namespace(const step_run *run) {
    const ApiRenameNamespace *in = run->step->change->rename_namespace;
    const StoredEntry *old = NULL;
    TRY(find_namespace(run->current, PROTO_TEXTS(in, source), &old));
    TRY(check_free(run, PROTO_TEXTS(in, destination)));
    TRY(check_namespace_depth(in->n_destination + depth_below(run->current, old->id)));
    const StoredEntry *parent = state_catalog(run->current);
    for (size_t depth = 1; depth < in->n_destination; depth++) {
        TRY(find_namespace(run->current, (text_list){in->destination, depth}, &parent));
        REQUIRE(parent != old, INVALID_ARGUMENT, "Cannot move namespace %s into itself",
                display_namespace(run->memory, PROTO_TEXTS(in, source)));
    }
    StoredEntry *entry = entry_revise(run->memory, step_author(run), old);
    entry->parent_id = parent->id;
    entry->name = in->destination[in->n_destination - 1];
    record_put(run->memory, run->record, entry);
    return OK;
}

status step_drop_namespace(const step_run *run) {
    text_list levels = PROTO_TEXTS(run->step->change->drop_namespace, namespace_);
    const StoredEntry *entry = NULL;
    TRY(find_namespace(run->current, levels, &entry));
    REQUIRE(!directory_has_live_children(&run->current->entries, entry->id), NOT_EMPTY,
            "Namespace %s is not empty", display_namespace(run->memory, levels));
    record_orphaned_tables(run, entry);
    record_remove(run->memory, run->record, entry->id);
    return OK;
}
