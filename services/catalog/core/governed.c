#include "services/catalog/core/governed.h"

#include "lib/iceberg/schema_index.h"
#include "services/catalog/core/reads.h"

#define TYPE(name) API_OBJECT_TYPE__OBJECT_TYPE_##name

static ApiIdentifier *identifier_of(arena *memory, text_list path) {
    ApiIdentifier *name = PROTO_NEW(memory, ApiIdentifier);
    name->namespace_ = path.items;
    name->n_namespace_ = path.count - 1;
    name->name = path.items[path.count - 1];
    return name;
}

/* The current schema, and then the others from the newest: a dropped column is in old snapshots. */
static status index_schemas(const governed *object, schema_index **indexes, size_t *count) {
    arena *memory = object->request.memory;
    text_list path = directory_path(memory, &object->current->entries, object->entry);
    loaded_relation loaded;
    TRY(relation_load_from(&object->catalog, object->current, RELATION_TABLE,
                           identifier_of(memory, path), (reply_needs){.metadata = true}, &loaded));
    const ApiTableMetadata *table =
        table_metadata_describe(memory, loaded.table, SNAPSHOTS_REFERENCED);
    *indexes = ARENA_ARRAY(memory, schema_index, table->n_schemas + 1);
    *count = table->n_schemas + 1;
    for (size_t i = 0; i < table->n_schemas; i++) {
        schema_index *index = &(*indexes)[table->n_schemas - i];
        TRY(schema_index_build(memory, table->schemas[i], index));
        if (table->schemas[i]->schema_id == table->current_schema_id) {
            (*indexes)[0] = *index;
        }
    }
    return OK;
}

static status find_column(governed *object, const char *name) {
    schema_index *indexes = NULL;
    size_t count = 0;
    TRY(index_schemas(object, &indexes, &count));
    for (size_t i = 0; i < count; i++) {
        const column *found = schema_find_name(&indexes[i], name);
        if (found != NULL) {
            object->column = (uint32_t)found->field->id + 1;
            return OK;
        }
    }
    return FAIL(COLUMN_NOT_FOUND, "Column does not exist: %s", name);
}

static status find_in_catalog(governed *object) {
    static const StoredEntry__KindCase members[] = {
        [TYPE(TABLE)] = STORED_ENTRY__KIND_TABLE,     [TYPE(VIEW)] = STORED_ENTRY__KIND_VIEW,
        [TYPE(FILESET)] = STORED_ENTRY__KIND_FILESET, [TYPE(MODEL)] = STORED_ENTRY__KIND_MODEL,
        [TYPE(COLUMN)] = STORED_ENTRY__KIND_TABLE,
    };
    const ApiObjectName *name = object->name;
    text_list path = PROTO_TEXTS(name, path);
    if (name->type == TYPE(CATALOG)) {
        REQUIRE(path.count == 0, INVALID_ARGUMENT,
                "a catalog's name goes in `catalog`, not in `path`");
        object->entry = state_catalog(object->current);
        return OK;
    }
    if (name->type == TYPE(NAMESPACE)) {
        return see_namespace(&object->catalog, object->current, path, &object->entry);
    }
    size_t is_column = name->type == TYPE(COLUMN);
    REQUIRE(name->type < COUNT_OF(members) && members[name->type] != 0, INVALID_ARGUMENT,
            "the object's type is missing, or is one that has no rules of its own");
    REQUIRE(path.count >= 2 + is_column, INVALID_ARGUMENT, "the object's name has too few parts");
    path.count -= is_column;
    TRY(see_member(&object->catalog, object->current, members[name->type],
                   identifier_of(object->request.memory, path), &object->entry));
    return is_column ? find_column(object, path.items[path.count]) : OK;
}

static void let_manage(rights *held, bool manages) {
    held->sees_all = manages && standing_has(held->at_metalake, PRIVILEGE(MANAGE_GRANTS));
}

static status open_at(governed *object, const char *catalog, bool manages) {
    core_request request = object->request;
    const char *metalake = object->catalog.rights.metalake->name;
    TRY(catalog_open(request, arena_printf(request.memory, "%s.%s", metalake, catalog),
                     &object->catalog));
    let_manage(&object->catalog.rights, manages);
    return catalog_read(&object->catalog, READ_CURRENT, &object->current);
}

status governed_find(core_request request, const char *metalake, const ApiObjectName *name,
                     bool manages, governed *out) {
    REQUIRE(name != NULL, INVALID_ARGUMENT, "the object's name is missing");
    *out = (governed){request, .name = name};
    rights *held = &out->catalog.rights;
    TRY(registry_read_rights(request, metalake, held));
    let_manage(held, manages);
    out->current = held->registry;
    if (name->type == TYPE(METALAKE)) {
        REQUIRE(name->n_path == 0 && text_is_empty(name->catalog), INVALID_ARGUMENT,
                "a metalake is named by the request's `metalake` alone");
        out->entry = held->metalake;
        return OK;
    }
    if (definition_kind(name->type) != STORED_ENTRY__KIND__NOT_SET) {
        return see_named_definition(held, name, &out->entry);
    }
    REQUIRE(!text_is_empty(name->catalog), INVALID_ARGUMENT, "the object's catalog is missing");
    TRY(open_at(out, name->catalog, manages));
    return find_in_catalog(out);
}

static StoredGovernance *live_rules(arena *memory, const directory *registry,
                                    const StoredEntry *entry) {
    StoredGovernance *rules = PROTO_NEW(memory, StoredGovernance);
    const StoredGovernance *old =
        entry->governance == NULL ? rules : PROTO_COPY(memory, entry->governance);
    rules->owner = old->owner;
    rules->owner_is_group = old->owner_is_group;
    /* An id past the registry's last is of something newer than this copy of it. */
    for (size_t i = 0; i < old->n_grants; i++) {
        uint64_t id = old->grants[i]->role_id;
        if (id >= registry->next_id || directory_get(registry, id) != NULL) {
            PROTO_PUSH(memory, rules, grants, old->grants[i]);
        }
    }
    for (size_t i = 0; i < old->n_attachments; i++) {
        uint64_t id = old->attachments[i]->definition_id;
        if (id >= registry->next_id || directory_get(registry, id) != NULL) {
            PROTO_PUSH(memory, rules, attachments, old->attachments[i]);
        }
    }
    return rules;
}

typedef struct {
    const governed *found;
    governed_editor edit;
    const void *context;
} editing;

static status build_edit(void *context, const state *current, arena *memory, StoredRecord *record) {
    const editing *job = context;
    governed object = *job->found;
    const rights *held = &object.catalog.rights;
    object.current = current;
    object.entry = directory_get(&current->entries, object.entry->id);
    REQUIRE(rights_see(held, &current->entries, object.entry) &&
                (object.catalog.log == NULL || state_catalog(current) != NULL),
            CONTENDED, "the object was dropped meanwhile");
    StoredGovernance *rules = live_rules(memory, &held->registry->entries, object.entry);
    TRY(job->edit(&object, job->context, memory, rules));
    const StoredGovernance *old = object.entry->governance;
    if (!proto_equal(&rules->base,
                     old != NULL ? &old->base : &PROTO_NEW(memory, StoredGovernance)->base)) {
        StoredEntry *entry = entry_revise(memory, author_of(object.request), object.entry);
        entry->governance = rules;
        record_put(memory, record, entry);
    }
    return OK;
}

status governed_edit(governed *object, governed_editor edit, const void *context) {
    core_request request = object->request;
    journal *log = object->catalog.log != NULL ? object->catalog.log
                                               : journals_registry(request.core->journals);
    return commit_here(
        request, log,
        (commit_order){.build = build_edit, .context = &(editing){object, edit, context}},
        request.memory, &(commit_receipt){0});
}

static status walk_root(governed object, governed_visitor visit, void *context) {
    const rights *held = &object.catalog.rights;
    const directory *entries = &object.current->entries;
    for (tree_cursor at = tree_start(entries->by_id); tree_next(&at);) {
        object.entry = at.value;
        bool is_ours = object.catalog.log != NULL || object.entry->id == held->metalake->id ||
                       object.entry->parent_id == held->metalake->id;
        if (is_ours && object.entry->governance != NULL &&
            object.entry->kind_case != STORED_ENTRY__KIND_DROPPED_TABLE &&
            standing_of(held, entries, object.entry).sees) {
            TRY(visit(&object, context));
        }
    }
    return OK;
}

status governed_walk(core_request request, const rights *held, bool manages, governed_visitor visit,
                     void *context) {
    governed top = {request, .catalog.rights = *held, .current = held->registry};
    let_manage(&top.catalog.rights, manages);
    TRY(walk_root(top, visit, context));
    directory_walk walk = directory_children(&held->registry->entries, held->metalake->id,
                                             STORED_ENTRY__KIND_CATALOG_NAME, "");
    for (const StoredEntry *catalog; (catalog = directory_next(&walk)) != NULL;) {
        governed inner = top;
        SCOPED(status_release) status opened = open_at(&inner, catalog->name, manages);
        if (reason_code(opened.reason) != CODE_NOT_FOUND) {
            TRY(TAKE(opened));
            TRY(walk_root(inner, visit, context));
        }
    }
    return OK;
}

static status name_column(const governed *object, uint32_t id, const char **out) {
    schema_index *indexes = NULL;
    size_t count = 0;
    TRY(index_schemas(object, &indexes, &count));
    *out = arena_printf(object->request.memory, "%" PRIu32, id);
    for (size_t i = count; i-- > 0;) {
        const column *found = schema_find_id(&indexes[i], (int32_t)id);
        *out = found == NULL ? *out : found->full_name;
    }
    return OK;
}

status governed_name(const governed *object, uint32_t column_mark, ApiObjectName **out) {
    arena *memory = object->request.memory;
    const StoredEntry *entry = object->entry;
    ApiObjectName *name = *out = PROTO_NEW(memory, ApiObjectName);
    if (entry->kind_case == STORED_ENTRY__KIND_METALAKE) {
        name->type = TYPE(METALAKE);
        return OK;
    }
    if (object->catalog.log == NULL) {
        name->type = definition_type(entry->kind_case);
        PROTO_PUSH(memory, name, path, entry->name);
        return OK;
    }
    text_list path = directory_path(memory, &object->current->entries, entry);
    name->type = column_mark != 0 ? TYPE(COLUMN) : object_type_of(entry);
    name->catalog = object->catalog.registered.entry->name;
    if (column_mark != 0) {
        const char *last = NULL;
        TRY(name_column(object, column_mark - 1, &last));
        ARENA_PUSH(memory, path.items, path.count, last);
    }
    PROTO_SET_TEXTS(name, path, path);
    return OK;
}
