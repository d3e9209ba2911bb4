/* Tags and policies on objects. */
#include "lib/proto/to_json.h"
#include "lib/state/retention.h"
#include "services/catalog/core/governed.h"
#include "services/catalog/core/reads.h"

#define KIND(name) STORED_ENTRY__KIND_##name

enum { ATTACHMENTS_MAX = 10000 };

static status check_may_attach(const governed *object, const StoredEntry *definition) {
    const rights *held = &object->catalog.rights;
    bool is_tag = definition->kind_case == KIND(TAG);
    TRY(require_privilege(held, &held->registry->entries, definition,
                          is_tag ? PRIVILEGE(APPLY_TAG) : PRIVILEGE(APPLY_POLICY)));
    if (is_tag && limits_access(held, definition->id)) {
        return require_say_in_access(held, &object->current->entries, object->entry);
    }
    if (is_tag || definition->policy->rule_case == STORED_POLICY_ENTRY__RULE_CUSTOM_JSON) {
        return OK;
    }
    REQUIRE(definition->policy->rule_case == STORED_POLICY_ENTRY__RULE_RETENTION, INVALID_ARGUMENT,
            "Policy %s holds in the whole metalake, and is not attached: attach its tag",
            definition->name);
    StoredEntry__KindCase kind = object->entry->kind_case;
    REQUIRE(object->column == 0 &&
                (kind == KIND(CATALOG) || kind == KIND(NAMESPACE) || kind == KIND(TABLE)),
            INVALID_ARGUMENT, "Policy %s is for a catalog, a namespace or a table",
            definition->name);
    /* It destroys history. */
    return require_ownership(held, &object->current->entries, object->entry);
}

/* Their count if it is not among them. */
static size_t find_attached(const StoredGovernance *rules, uint64_t id, uint32_t column_mark) {
    size_t at = 0;
    while (at < rules->n_attachments && (rules->attachments[at]->definition_id != id ||
                                         rules->attachments[at]->column != column_mark)) {
        at++;
    }
    return at;
}

/* Before the request, which may name it twice. */
static bool was_attached(const governed *object, uint64_t id) {
    const StoredGovernance *old = object->entry->governance;
    return old != NULL && find_attached(old, id, object->column) < old->n_attachments;
}

typedef enum { ATTACH, DETACH, DETACH_PRESENT } operation;

static status apply(const governed *object, StoredEntry__KindCase kind, text_list names,
                    operation wanted, arena *memory, StoredGovernance *rules) {
    for (size_t i = 0; i < names.count; i++) {
        const StoredEntry *definition = NULL;
        TRY(see_definition(&object->catalog.rights, kind, names.items[i], &definition));
        TRY(check_may_attach(object, definition));
        size_t at = find_attached(rules, definition->id, object->column);
        REQUIRE(wanted != DETACH_PRESENT || was_attached(object, definition->id), NOTHING_TO_REMOVE,
                "%s is not attached to the object itself, so nothing was changed",
                definition->name);
        if (wanted == ATTACH && at == rules->n_attachments) {
            REQUIRE(at < ATTACHMENTS_MAX, LIMIT_EXCEEDED,
                    "an object has more than the limit of %d tags and policies", ATTACHMENTS_MAX);
            PROTO_PUSH(memory, rules, attachments, PROTO_NEW(memory, StoredAttached));
            rules->attachments[at]->definition_id = definition->id;
            rules->attachments[at]->column = object->column;
        } else if (wanted != ATTACH && at < rules->n_attachments) {
            rules->attachments[at] = rules->attachments[--rules->n_attachments];
        }
    }
    return OK;
}

static status edit_attachments(const governed *object, const void *context, arena *memory,
                               StoredGovernance *rules) {
    const ApiUpdateAttachmentsRequest *in = context;
    operation detach = in->require_present ? DETACH_PRESENT : DETACH;
    TRY(apply(object, KIND(TAG), PROTO_TEXTS(in, add_tags), ATTACH, memory, rules));
    TRY(apply(object, KIND(POLICY), PROTO_TEXTS(in, add_policies), ATTACH, memory, rules));
    TRY(apply(object, KIND(TAG), PROTO_TEXTS(in, remove_tags), detach, memory, rules));
    return apply(object, KIND(POLICY), PROTO_TEXTS(in, remove_policies), detach, memory, rules);
}

status attachments_update(core_request request, const ApiUpdateAttachmentsRequest *in,
                          UNUSED ApiUpdateAttachmentsResponse *out) {
    AUDIT_CHANGE(request, "update_attachments", proto_to_json(&in->base));
    governed object;
    TRY(governed_find(request, in->metalake, in->object, false, &object));
    REQUIRE(object.catalog.log != NULL, INVALID_ARGUMENT,
            "tags and policies attach to a catalog, or to something in one");
    return governed_edit(&object, edit_attachments, in);
}

static void add_attached(const governed *object, const StoredEntry *holder, uint32_t column_mark,
                         id_list *listed, ApiGetGovernanceResponse *out) {
    arena *memory = object->request.memory;
    const state *registry = object->catalog.rights.registry;
    for (size_t i = 0; holder->governance != NULL && i < holder->governance->n_attachments; i++) {
        const StoredAttached *attached = holder->governance->attachments[i];
        const StoredEntry *definition = directory_get(&registry->entries, attached->definition_id);
        if (definition == NULL || attached->column != column_mark ||
            id_list_has(*listed, definition->id)) {
            continue;
        }
        ARENA_PUSH(memory, listed->items, listed->count, definition->id);
        ApiAttachment *shown = PROTO_NEW(memory, ApiAttachment);
        shown->definition = definition_describe(memory, registry, definition);
        shown->inherited = holder != object->entry || column_mark != object->column;
        if (definition->kind_case == KIND(TAG)) {
            PROTO_PUSH(memory, out, tags, shown);
        } else {
            PROTO_PUSH(memory, out, policies, shown);
        }
    }
}

static void add_column_tags(const governed *object, ApiGetGovernanceResponse *out) {
    arena *memory = object->request.memory;
    const directory *definitions = &object->catalog.rights.registry->entries;
    const StoredGovernance *rules = object->entry->governance;
    for (size_t i = 0; object->column == 0 && rules != NULL && i < rules->n_attachments; i++) {
        const StoredAttached *attached = rules->attachments[i];
        const StoredEntry *tag = directory_get(definitions, attached->definition_id);
        if (attached->column != 0 && tag != NULL && tag->kind_case == KIND(TAG)) {
            ApiColumnTag *shown = PROTO_NEW(memory, ApiColumnTag);
            shown->field_id = (int32_t)(attached->column - 1);
            shown->tag = tag->name;
            PROTO_PUSH(memory, out, column_tags, shown);
        }
    }
}

status governance_get(core_request request, const ApiGetGovernanceRequest *in,
                      ApiGetGovernanceResponse *out) {
    arena *memory = request.memory;
    governed object;
    TRY(governed_find(request, in->metalake, in->object, true, &object));
    const rights *held = &object.catalog.rights;
    const directory *entries = &object.current->entries;
    bool is_group = false;
    const char *owner = owner_of(object.entry, &is_group);
    if (owner != NULL) {
        out->owner = PROTO_NEW(memory, ApiOwner);
        out->owner->name = owner;
        out->owner->is_group = is_group;
    }
    id_list listed = {0};
    add_attached(&object, object.entry, object.column, &listed, out);
    const StoredEntry *at = object.entry;
    do {
        add_attached(&object, at, 0, &listed, out);
        at = directory_get(entries, at->parent_id);
    } while (at != NULL);
    add_column_tags(&object, out);
    const StoredGovernance *rules = object.entry->governance;
    bool shows_roles =
        rules != NULL && (held->sees_all || standing_of(held, entries, object.entry).owns);
    for (size_t i = 0; shows_roles && i < rules->n_grants; i++) {
        const StoredEntry *role =
            directory_get(&held->registry->entries, rules->grants[i]->role_id);
        if (role != NULL) {
            PROTO_PUSH(memory, out, roles, role->name);
        }
    }
    return OK;
}

typedef struct {
    uint64_t definition_id;
    ApiFindObjectsResponse *out;
} search;

static status match(const governed *object, void *context) {
    const search *wanted = context;
    const StoredGovernance *rules = object->entry->governance;
    for (size_t i = 0; i < rules->n_attachments; i++) {
        if (rules->attachments[i]->definition_id == wanted->definition_id) {
            ApiObjectName *name = NULL;
            TRY(governed_name(object, rules->attachments[i]->column, &name));
            PROTO_PUSH(object->request.memory, wanted->out, objects, name);
        }
    }
    return OK;
}

status objects_find(core_request request, const ApiFindObjectsRequest *in,
                    ApiFindObjectsResponse *out) {
    rights held;
    const StoredEntry *definition = NULL;
    TRY(registry_read_rights(request, in->metalake, &held));
    TRY(see_named_definition(&held, in->name, &definition));
    REQUIRE(definition->kind_case == KIND(TAG) || definition->kind_case == KIND(POLICY),
            INVALID_ARGUMENT, "name a tag or a policy");
    return governed_walk(request, &held, false, match, &(search){definition->id, out});
}

status table_apply_retention(core_request request, const char *catalog, ApiIdentifier *table) {
    arena *memory = request.memory;
    open_catalog opened;
    const state *current = NULL;
    const StoredEntry *entry = NULL;
    TRY(catalog_open(request, catalog, &opened));
    TRY(catalog_read(&opened, READ_CURRENT, &current));
    TRY(find_relation(current, RELATION_TABLE, table, &entry));
    /* Last, so that it knows every policy that is attached. */
    const state *registry = NULL;
    TRY(core_read_registry(request, &registry));
    retention rule = retention_of(registry, current, entry);
    if (rule.max_age_ms == 0) {
        return OK;
    }
    loaded_relation loaded;
    TRY(relation_load_from(&opened, current, RELATION_TABLE, table, (reply_needs){.metadata = true},
                           &loaded));
    ApiUpdateTable in = API_UPDATE_TABLE__INIT;
    in.table = table;
    /* Or it might fall on another table that has taken the name. */
    PROTO_PUSH(memory, &in, requirements, PROTO_NEW(memory, ApiTableRequirement));
    in.requirements[0]->requirement_case = API_TABLE_REQUIREMENT__REQUIREMENT_ASSERT_TABLE_UUID;
    in.requirements[0]->assert_table_uuid =
        arena_text(memory, uuid_format(table_metadata_uuid(loaded.table)).text);
    PROTO_PUSH(memory, &in, updates, PROTO_NEW(memory, ApiTableUpdate));
    in.updates[0]->update_case = API_TABLE_UPDATE__UPDATE_EXPIRE_SNAPSHOTS;
    in.updates[0]->expire_snapshots = PROTO_NEW(memory, ApiExpireSnapshots);
    in.updates[0]->expire_snapshots->max_age_ms = rule.max_age_ms;
    in.updates[0]->expire_snapshots->min_snapshots = rule.min_snapshots;
    change_result result;
    TRY(catalog_commit_one(request, catalog, CHANGE(UPDATE_TABLE, update_table, &in),
                           (commit_options){0}, &result));
    if (text_equal(result.relation.metadata_location, loaded.metadata_location)) {
        request.who->changes = NULL; /* Most rounds find nothing to do. */
    }
    return OK;
}
