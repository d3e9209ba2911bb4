/* Users, groups, roles, tags and policies, by the route's subject. */
#include "services/catalog/gravitino_rest/alteration.h"
#include "services/catalog/gravitino_rest/handlers.h"
#include "services/catalog/gravitino_rest/objects.h"

#define TYPE(name) API_OBJECT_TYPE__OBJECT_TYPE_##name

static const struct {
    const char *one;
    const char *many;
} members[] = {
    [TYPE(USER)] = {"user", "users"},        [TYPE(GROUP)] = {"group", "groups"},
    [TYPE(ROLE)] = {"role", "roles"},        [TYPE(TAG)] = {"tag", "tags"},
    [TYPE(POLICY)] = {"policy", "policies"},
};

json_t *definition_to_json(const gravitino *self, const ApiDefinition *definition) {
    json_t *shown = OBJECT_TO_JSON(self, definition->name, definition);
    if (definition->kind_case == API_DEFINITION__KIND_USER ||
        definition->kind_case == API_DEFINITION__KIND_GROUP) {
        const ApiMembership *member = definition->kind_case == API_DEFINITION__KIND_USER
                                          ? definition->user
                                          : definition->group;
        json_object_set_new(shown, "roles", json_from_texts(PROTO_TEXTS(member, roles)));
    } else if (definition->kind_case == API_DEFINITION__KIND_ROLE) {
        json_object_set_new(shown, "securableObjects", grants_to_json(self, definition->role));
    } else if (definition->kind_case == API_DEFINITION__KIND_POLICY) {
        json_object_update_new(shown, policy_to_json(self->memory, definition->policy));
    }
    return shown;
}

static status show(const gravitino *self, const ApiDefinition *definition) {
    reply_with(self, members[subject_type(self)].one, definition_to_json(self, definition));
    return OK;
}

status gravitino_list_definitions(gravitino *self) {
    bool details = false;
    TRY(http_server_query_flag(self->request, "details", &details));
    ApiListDefinitionsRequest in = API_LIST_DEFINITIONS_REQUEST__INIT;
    in.metalake = self->metalake;
    in.type = subject_type(self);
    json_t *all = json_array();
    reply_with(self, details ? members[in.type].many : "names", all);
    do {
        ApiListDefinitionsResponse page = API_LIST_DEFINITIONS_RESPONSE__INIT;
        TRY(definition_list(self->core, &in, &page));
        for (size_t i = 0; i < page.n_definitions; i++) {
            const ApiDefinition *each = page.definitions[i];
            json_array_append_new(all, details ? definition_to_json(self, each)
                                               : json_string(each->name));
        }
        in.page_token = page.next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}

static status read_role(const gravitino *self, ApiRole *out) {
    json_t *objects = NULL;
    TRY(json_optional_array(self->body, "securableObjects", &objects));
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *each = json_array_get(objects, i);
        const char *type = NULL;
        const char *full_name = NULL;
        PROTO_PUSH(self->memory, out, grants, PROTO_NEW(self->memory, ApiGrant));
        TRY(json_required_text(each, "type", &type));
        TRY(json_required_text(each, "fullName", &full_name));
        TRY(object_name_parse(self->memory, self->metalake, type, full_name,
                              &out->grants[i]->object));
        TRY(read_grant(self, each, out->grants[i]));
    }
    return OK;
}

static status read_kind(const gravitino *self, ApiDefinition *out) {
    arena *memory = self->memory;
    bool enabled = true;
    switch (subject_type(self)) {
    case TYPE(USER):
        out->kind_case = API_DEFINITION__KIND_USER;
        out->user = PROTO_NEW(memory, ApiMembership);
        return OK;
    case TYPE(GROUP):
        out->kind_case = API_DEFINITION__KIND_GROUP;
        out->group = PROTO_NEW(memory, ApiMembership);
        return OK;
    case TYPE(ROLE):
        out->kind_case = API_DEFINITION__KIND_ROLE;
        out->role = PROTO_NEW(memory, ApiRole);
        return read_role(self, out->role);
    case TYPE(TAG):
        out->kind_case = API_DEFINITION__KIND_TAG;
        out->tag = PROTO_NEW(memory, ApiTag);
        return OK;
    default:
        TRY(json_optional_bool(self->body, "enabled", &enabled));
        out->kind_case = API_DEFINITION__KIND_POLICY;
        out->policy = PROTO_NEW(memory, ApiPolicy);
        out->policy->disabled = !enabled;
        return read_policy_rule(memory, self->body, "content", out->policy);
    }
}

status gravitino_create_definition(gravitino *self) {
    ApiCreateDefinitionRequest in = API_CREATE_DEFINITION_REQUEST__INIT;
    ApiCreateDefinitionResponse made = API_CREATE_DEFINITION_RESPONSE__INIT;
    in.metalake = self->metalake;
    in.request_id = self->request_id;
    in.definition = PROTO_NEW(self->memory, ApiDefinition);
    TRY(json_required_text(self->body, "name", &in.definition->name));
    READ_DESCRIPTION(self, in.definition);
    TRY(read_kind(self, in.definition));
    TRY(definition_create(self->core, &in, &made));
    return show(self, made.definition);
}

static status load(const gravitino *self, ApiDefinition **out) {
    ApiGetDefinitionRequest in = API_GET_DEFINITION_REQUEST__INIT;
    ApiGetDefinitionResponse found = API_GET_DEFINITION_RESPONSE__INIT;
    in.metalake = self->metalake;
    in.name = subject_name(self);
    TRY(definition_get(self->core, &in, &found));
    *out = found.definition;
    return OK;
}

status gravitino_load_definition(gravitino *self) {
    ApiDefinition *found = NULL;
    TRY(load(self, &found));
    return show(self, found);
}

static status update(const gravitino *self, ApiUpdateDefinitionRequest *in) {
    ApiUpdateDefinitionResponse updated = API_UPDATE_DEFINITION_RESPONSE__INIT;
    in->metalake = self->metalake;
    in->request_id = self->request_id;
    in->name = subject_name(self);
    TRY(definition_update(self->core, in, &updated));
    return show(self, updated.definition);
}

status gravitino_alter_definition(gravitino *self) {
    alteration wanted;
    bool is_policy = subject_type(self) == TYPE(POLICY);
    TRY(read_alteration(self, is_policy ? ALTERS_NAME | ALTERS_CONTENT : ALTERS_NAME, &wanted));
    ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT;
    in.new_name = wanted.new_name;
    SET_DESCRIPTION(&in, API_UPDATE_DEFINITION_REQUEST, wanted);
    if (wanted.content_update != NULL) {
        ApiDefinition *old = NULL;
        TRY(load(self, &old));
        in.policy = old->policy;
        TRY(read_policy_rule(self->memory, wanted.content_update, "newContent", in.policy));
    }
    return update(self, &in);
}

status gravitino_enable_policy(gravitino *self) {
    bool enable = false;
    TRY(json_required_bool(self->body, "enable", &enable));
    ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT;
    in.policy = PROTO_NEW(self->memory, ApiPolicy);
    in.policy->disabled = !enable;
    return update(self, &in);
}

status gravitino_drop_definition(gravitino *self) {
    ApiDropDefinitionRequest in = API_DROP_DEFINITION_REQUEST__INIT;
    in.metalake = self->metalake;
    in.request_id = self->request_id;
    in.name = subject_name(self);
    TRY(reply_dropped(self, REASON_DEFINITION_NOT_FOUND, definition_drop(self->core, &in, NULL)));
    /* Gravitino has a word of its own for each. */
    const char *word = in.name->type == TYPE(ROLE) ? "deleted" : "removed";
    reply_with(self, word, json_incref(json_object_get(self->reply, "dropped")));
    return OK;
}

static bool is_revoking(const gravitino *self) {
    return text_ends_with(self->route, "/revoke");
}

status gravitino_give_roles(gravitino *self) {
    text_list roles = {0};
    TRY(json_required_texts(self->memory, self->body, "roleNames", &roles));
    ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT;
    ApiMembership *change = *(is_revoking(self) ? &in.remove : &in.add) =
        PROTO_NEW(self->memory, ApiMembership);
    PROTO_SET_TEXTS(change, roles, roles);
    return update(self, &in);
}

status gravitino_give_privileges(gravitino *self) {
    ApiUpdateGrantsRequest in = API_UPDATE_GRANTS_REQUEST__INIT;
    in.metalake = self->metalake;
    in.role = self->name->name;
    in.revoke = is_revoking(self);
    in.grant = PROTO_NEW(self->memory, ApiGrant);
    TRY(path_object(self, &in.grant->object));
    TRY(read_grant(self, self->body, in.grant));
    TRY(grants_update(self->core, &in, NULL));
    /* An object's owner may grant to a role that it may not read. */
    SCOPED(status_release) status shown = gravitino_load_definition(self);
    if (failed(shown)) {
        reply_with(self, "role",
                   json_pack("{ss s[] s{}}", "name", in.role, "securableObjects", "audit"));
    }
    return OK;
}
