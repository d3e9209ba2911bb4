#include "services/catalog/core/definitions.h"

#include "lib/proto/to_json.h"
#include "services/catalog/core/governed.h"

#define KIND(name) STORED_ENTRY__KIND_##name
#define ROW(name, privilege)                                                          \
    {                                                                                 \
        API_OBJECT_TYPE__OBJECT_TYPE_##name, API_DEFINITION__KIND_##name, KIND(name), \
            PRIVILEGE(privilege)                                                      \
    }

typedef struct {
    ApiObjectType type;
    ApiDefinition__KindCase shown_as;
    StoredEntry__KindCase kind;
    ApiPrivilege to_create;
} definition_row;

static const definition_row rows[] = {
    ROW(USER, MANAGE_USERS), ROW(GROUP, MANAGE_GROUPS),  ROW(ROLE, CREATE_ROLE),
    ROW(TAG, CREATE_TAG),    ROW(POLICY, CREATE_POLICY),
};

/* The row that has any of the values, or else zeros. */
static definition_row find_row(definition_row wanted) {
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].type == wanted.type || rows[i].shown_as == wanted.shown_as ||
            rows[i].kind == wanted.kind) {
            return rows[i];
        }
    }
    return (definition_row){0};
}

StoredEntry__KindCase definition_kind(ApiObjectType type) {
    return find_row((definition_row){.type = type}).kind;
}

ApiObjectType definition_type(StoredEntry__KindCase kind) {
    return find_row((definition_row){.kind = kind}).type;
}

static status missing(StoredEntry__KindCase kind, const char *name) {
    return FAIL(DEFINITION_NOT_FOUND, "%s does not exist: %s", kind_title(kind), name);
}

status find_definition(const rights *held, StoredEntry__KindCase kind, const char *name,
                       const StoredEntry **out) {
    *out = directory_find(&held->registry->entries, held->metalake->id, name_group_of(kind), name);
    return *out != NULL ? OK : missing(kind, name);
}

status see_definition(const rights *held, StoredEntry__KindCase kind, const char *name,
                      const StoredEntry **out) {
    TRY(find_definition(held, kind, name, out));
    return rights_see(held, &held->registry->entries, *out) ? OK : missing(kind, name);
}

#define NOT_A_DEFINITION "name a user, a group, a role, a tag or a policy"

status see_named_definition(const rights *held, const ApiObjectName *name,
                            const StoredEntry **out) {
    REQUIRE(name != NULL && name->n_path == 1 && definition_kind(name->type) != KIND(_NOT_SET),
            INVALID_ARGUMENT, NOT_A_DEFINITION);
    return see_definition(held, definition_kind(name->type), name->path[0], out);
}

static bool is_member(const StoredEntry *entry) {
    return entry->kind_case == KIND(USER) || entry->kind_case == KIND(GROUP);
}

/* Nobody owns a user or a group. */
static status require_control(const rights *held, const StoredEntry *entry) {
    const directory *entries = &held->registry->entries;
    return is_member(entry)
               ? require_privilege(held, entries, held->metalake,
                                   find_row((definition_row){.kind = entry->kind_case}).to_create)
               : require_ownership(held, entries, entry);
}

static status show(core_request request, const rights *held, const StoredEntry *entry,
                   ApiDefinition **out) {
    *out = definition_describe(request.memory, held->registry, entry);
    return entry->kind_case == KIND(ROLE) ? collect_grants(request, held, entry->id, (*out)->role)
                                          : OK;
}

/* Whoever has just set it may see it, even with no other right to. By the time of a replay, the
 * name may be another's. */
static status show_changed(core_request request, const char *metalake, StoredEntry__KindCase kind,
                           const char *name, commit_receipt receipt, ApiDefinition **out) {
    const StoredEntry *entry = NULL;
    rights held = {.who = request.who};
    SCOPED(status_release) status still_member = rights_in(request, receipt.state, metalake, &held);
    TRY(held.metalake == NULL || receipt.replayed ? TAKE(still_member) : OK);
    TRY((receipt.replayed ? see_definition : find_definition)(&held, kind, name, &entry));
    return show(request, &held, entry, out);
}

static status fill_new(arena *memory, const rights *held, const ApiDefinition *in,
                       StoredEntry *entry) {
    switch (in->kind_case) {
    case API_DEFINITION__KIND_USER:
        entry->user = PROTO_NEW(memory, StoredMemberEntry);
        TRY(check_principal_name(in->name));
        return member_revise(memory, held, in->user, NULL, entry);
    case API_DEFINITION__KIND_GROUP:
        entry->group = PROTO_NEW(memory, StoredMemberEntry);
        return member_revise(memory, held, in->group, NULL, entry);
    case API_DEFINITION__KIND_ROLE:
        entry->role = PROTO_NEW(memory, StoredRoleEntry);
        return OK;
    case API_DEFINITION__KIND_TAG:
        entry->tag = PROTO_NEW(memory, StoredTagEntry);
        return OK;
    default:
        return policy_revise(memory, held, in->policy, entry);
    }
}

static status build_create(void *context, const state *registry, arena *memory,
                           StoredRecord *record) {
    const registry_order *order = context;
    const ApiCreateDefinitionRequest *in = order->in;
    const ApiDefinition *wanted = in->definition;
    definition_row row = find_row((definition_row){.shown_as = wanted->kind_case});
    rights held;
    TRY(rights_in(order->request, registry, in->metalake, &held));
    TRY(require_privilege(&held, &registry->entries, held.metalake, row.to_create));
    TRY(check_name("name", wanted->name));
    TRY(check_plain_properties(PROTO_MAP(memory, wanted, properties)));
    TRY(registry_check_free(registry, held.metalake->id, row.kind, wanted->name));
    StoredEntry *entry =
        entry_new(memory, author_of(order->request), held.metalake->id, wanted->name);
    entry->kind_case = row.kind;
    entry->comment = wanted->comment;
    PROTO_SET_MAP(memory, entry, properties, PROTO_MAP(memory, wanted, properties));
    TRY(fill_new(memory, &held, wanted, entry));
    record_create(memory, registry, record, entry);
    return OK;
}

static status grant_all(core_request request, const ApiCreateDefinitionRequest *in) {
    ApiUpdateGrantsRequest each = API_UPDATE_GRANTS_REQUEST__INIT;
    each.metalake = in->metalake;
    each.role = in->definition->name;
    for (size_t i = 0; i < in->definition->role->n_grants; i++) {
        each.grant = in->definition->role->grants[i];
        TRY(grants_update(request, &each, NULL));
    }
    return OK;
}

/* Nobody has the role yet, so the grants that were made have no effect, now or once it is gone. */
static status grant_all_or_drop(core_request request, const ApiCreateDefinitionRequest *in) {
    SCOPED(status_release) status granted = grant_all(request, in);
    if (!failed(granted)) {
        return OK;
    }
    ApiDropDefinitionRequest undo = API_DROP_DEFINITION_REQUEST__INIT;
    undo.metalake = in->metalake;
    undo.name = PROTO_NEW(request.memory, ApiObjectName);
    undo.name->type = API_OBJECT_TYPE__OBJECT_TYPE_ROLE;
    PROTO_PUSH(request.memory, undo.name, path, in->definition->name);
    TRY(status_as(REASON_COMMIT_STATE_UNKNOWN,
                  status_wrap(definition_drop(request, &undo, NULL),
                              "the role is left with only some of its grants (%s)",
                              granted.message)));
    return TAKE(granted);
}

status definition_create(core_request request, const ApiCreateDefinitionRequest *in,
                         ApiCreateDefinitionResponse *out) {
    REQUIRE(in->definition != NULL && in->definition->kind_case != API_DEFINITION__KIND__NOT_SET,
            INVALID_ARGUMENT, "`definition` must be a user, a group, a role, a tag or a policy");
    AUDIT_CHANGE(request, "create_definition", proto_to_json(&in->base));
    commit_receipt receipt = {0};
    TRY(registry_commit_noting(request, build_create, &in->base, in->request_id, &receipt));
    StoredEntry__KindCase kind =
        find_row((definition_row){.shown_as = in->definition->kind_case}).kind;
    /* A replay grants nothing, as what the role lacks may have been revoked since. */
    if (kind == KIND(ROLE) && !receipt.replayed) {
        TRY(grant_all_or_drop(request, in));
        TRY(after_commit(core_recent_registry(request, &receipt.state)));
    }
    TRY(after_commit(show_changed(request, in->metalake, kind, in->definition->name, receipt,
                                  &out->definition)));
    REQUIRE(kind != KIND(ROLE) || !receipt.replayed ||
                out->definition->role->n_grants >= in->definition->role->n_grants,
            COMMIT_STATE_UNKNOWN,
            "an earlier request with this idempotency key created the role, which does not have "
            "all of those grants now");
    return OK;
}

status definition_get(core_request request, const ApiGetDefinitionRequest *in,
                      ApiGetDefinitionResponse *out) {
    rights held;
    const StoredEntry *entry = NULL;
    TRY(registry_read_rights(request, in->metalake, &held));
    TRY(see_named_definition(&held, in->name, &entry));
    return show(request, &held, entry, &out->definition);
}

status definition_list(core_request request, const ApiListDefinitionsRequest *in,
                       ApiListDefinitionsResponse *out) {
    enum { PAGE_SIZE_MAX = 1000 };
    StoredEntry__KindCase kind = definition_kind(in->type);
    REQUIRE(kind != KIND(_NOT_SET), INVALID_ARGUMENT, "`type` must " NOT_A_DEFINITION);
    REQUIRE(in->page_size >= 0, INVALID_ARGUMENT, "`page_size` cannot be negative");
    page_request page = {in->page_size == 0 ? PAGE_SIZE_MAX : MIN(in->page_size, PAGE_SIZE_MAX),
                         in->page_token};
    rights held;
    entry_page found;
    TRY(registry_read_rights(request, in->metalake, &held));
    TRY(list_seen(request.memory, &held, held.registry, held.metalake, kind, page, &found));
    for (size_t i = 0; i < found.page.names.count; i++) {
        PROTO_PUSH(request.memory, out, definitions,
                   definition_describe(request.memory, held.registry, found.entries[i]));
    }
    out->next_page_token = found.page.next_token;
    return OK;
}

static status redescribe(arena *memory, const rights *held, const ApiUpdateDefinitionRequest *in,
                         StoredEntry *entry) {
    if (!text_is_empty(in->new_name) && !text_equal(in->new_name, entry->name)) {
        REQUIRE(!is_member(entry), INVALID_ARGUMENT,
                "a user or a group is its name, which cannot change");
        TRY(check_name("name", in->new_name));
        TRY(registry_check_free(held->registry, entry->parent_id, entry->kind_case, in->new_name));
        entry->name = in->new_name;
    }
    if (in->new_comment_case != API_UPDATE_DEFINITION_REQUEST__NEW_COMMENT__NOT_SET) {
        entry->comment = in->comment;
    }
    properties next;
    TRY(change_properties(memory, PROTO_MAP(memory, entry, properties), in->properties, &next));
    TRY(check_plain_properties(next));
    PROTO_SET_MAP(memory, entry, properties, next);
    return in->policy == NULL ? OK : policy_revise(memory, held, in->policy, entry);
}

static status build_update(void *context, const state *registry, arena *memory,
                           StoredRecord *record) {
    const registry_order *order = context;
    const ApiUpdateDefinitionRequest *in = order->in;
    rights held;
    const StoredEntry *old = NULL;
    TRY(rights_in(order->request, registry, in->metalake, &held));
    TRY(see_named_definition(&held, in->name, &old));
    StoredEntry *entry = entry_revise(memory, author_of(order->request), old);
    bool gives_roles = in->add != NULL || in->remove != NULL;
    bool redescribes = in->properties != NULL || in->policy != NULL ||
                       !text_is_empty(in->new_name) ||
                       in->new_comment_case != API_UPDATE_DEFINITION_REQUEST__NEW_COMMENT__NOT_SET;
    if (gives_roles) {
        REQUIRE_IN_METALAKE(&held, MANAGE_GRANTS);
    }
    TRY(redescribes || !gives_roles ? require_control(&held, old) : OK);
    TRY(redescribe(memory, &held, in, entry));
    TRY(member_revise(memory, &held, in->add, in->remove, entry));
    if (in->require_present && in->remove != NULL && is_member(old)) {
        TRY(member_require_has(memory, registry, old, in->remove));
    }
    record_put(memory, record, entry);
    return OK;
}

status definition_update(core_request request, const ApiUpdateDefinitionRequest *in,
                         ApiUpdateDefinitionResponse *out) {
    AUDIT_CHANGE(request, "update_definition", proto_to_json(&in->base));
    commit_receipt receipt = {0};
    TRY(registry_commit_noting(request, build_update, &in->base, in->request_id, &receipt));
    return after_commit(show_changed(request, in->metalake, definition_kind(in->name->type),
                                     text_is_empty(in->new_name) ? in->name->path[0] : in->new_name,
                                     receipt, &out->definition));
}

static status build_drop(void *context, const state *registry, arena *memory,
                         StoredRecord *record) {
    const registry_order *order = context;
    const ApiDropDefinitionRequest *in = order->in;
    rights held;
    const StoredEntry *entry = NULL;
    TRY(rights_in(order->request, registry, in->metalake, &held));
    TRY(see_named_definition(&held, in->name, &entry));
    TRY(require_control(&held, entry));
    TRY(check_may_remove(&held, entry));
    record_remove(memory, record, entry->id);
    return OK;
}

status definition_drop(core_request request, const ApiDropDefinitionRequest *in,
                       UNUSED ApiDropDefinitionResponse *out) {
    AUDIT_CHANGE(request, "drop_definition", proto_to_json(&in->base));
    return registry_commit(request, build_drop, &in->base, in->request_id);
}
