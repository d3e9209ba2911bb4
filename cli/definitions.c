#include "cli/definitions.h"

#include "cli/usage.h"
#include "lib/naming/naming.h"

typedef struct {
    ApiObjectType type;
    const char *comment;
} options;

ApiObjectName *definition_named(const invocation *self) {
    ApiObjectName *name = PROTO_NEW(self->memory, ApiObjectName);
    name->type = ((const options *)self->options)->type;
    PROTO_PUSH(self->memory, name, path, self->operands.items[0]);
    return name;
}

text_list privilege_names(arena *memory, const ApiPrivilege *privileges, size_t count) {
    text_list names = {ARENA_ARRAY(memory, const char *, count), count};
    for (size_t i = 0; i < count; i++) {
        const char *known = privilege_name(privileges[i]);
        names.items[i] = known == NULL ? text_from_int64(memory, privileges[i]) : known;
    }
    return names;
}

json_t *grant_to_json(arena *memory, const ApiGrant *grant) {
    return json_pack("{ss so so}", "object", name_spell_object(memory, grant->object), "allow",
                     json_from_texts(privilege_names(memory, grant->allow, grant->n_allow)), "deny",
                     json_from_texts(privilege_names(memory, grant->deny, grant->n_deny)));
}

static json_t *rule_to_json(const ApiPolicy *policy) {
    switch (policy->rule_case) {
    case API_POLICY__RULE_TAG_ACCESS:
        return json_pack("{ss ss so}", "kind", "tag-access", "tag", policy->tag_access->tag,
                         "roles", json_from_texts(PROTO_TEXTS(policy->tag_access, roles)));
    case API_POLICY__RULE_SNAPSHOT_RETENTION:
        return json_pack("{ss sI si}", "kind", "retention", "max_age_ms",
                         (json_int_t)policy->snapshot_retention->max_age_ms, "min_snapshots",
                         MAX(policy->snapshot_retention->min_snapshots, 1));
    case API_POLICY__RULE_CUSTOM_JSON:
        return json_pack("{ss so?}", "kind", "custom", "content",
                         json_loads(policy->custom_json, 0, NULL));
    default:
        return json_pack("{sn}", "kind");
    }
}

static json_t *kind_to_json(const ApiDefinition *definition) {
    switch (definition->kind_case) {
    case API_DEFINITION__KIND_USER:
        return json_pack("{so so}", "roles", json_from_texts(PROTO_TEXTS(definition->user, roles)),
                         "groups", json_from_texts(PROTO_TEXTS(definition->user, groups)));
    case API_DEFINITION__KIND_GROUP:
        return json_pack("{so}", "roles", json_from_texts(PROTO_TEXTS(definition->group, roles)));
    case API_DEFINITION__KIND_POLICY:
        return with_members(json_pack("{sb}", "enabled", !definition->policy->disabled),
                            rule_to_json(definition->policy));
    default:
        return json_object();
    }
}

static json_t *to_json(arena *memory, const ApiDefinition *definition) {
    json_t *shown =
        with_members(json_pack("{ss ss}", "name", definition->name, "comment", definition->comment),
                     kind_to_json(definition));
    json_object_set_new(shown, "properties", MAP_TO_JSON(memory, definition, properties));
    return with_audit(shown, definition->audit);
}

static const char *type_word(const invocation *self) {
    return name_of_type(((const options *)self->options)->type);
}

status definition_send_new(invocation *self, ApiDefinition *made) {
    ApiCreateDefinitionRequest in = API_CREATE_DEFINITION_REQUEST__INIT;
    ApiCreateDefinitionResponse *out = NULL;
    in.metalake = self->metalake;
    in.definition = made;
    made->name = self->operands.items[0];
    made->comment = ((const options *)self->options)->comment;
    TRY(GOVERN(self, CreateDefinition, &in, &out));
    REQUIRE(out->definition != NULL, INTERNAL, "the reply holds no definition");
    present_done(self, to_json(self->memory, out->definition), "Created the %s %s.",
                 type_word(self), made->name);
    return OK;
}

status definition_send_update(invocation *self, ApiUpdateDefinitionRequest *in) {
    ApiUpdateDefinitionResponse *out = NULL;
    in->metalake = self->metalake;
    in->name = definition_named(self);
    const char *comment = ((const options *)self->options)->comment;
    if (comment != NULL) {
        in->new_comment_case = API_UPDATE_DEFINITION_REQUEST__NEW_COMMENT_COMMENT;
        in->comment = comment;
    }
    TRY(GOVERN(self, UpdateDefinition, in, &out));
    REQUIRE(out->definition != NULL, INTERNAL, "the reply holds no definition");
    json_t *shown = to_json(self->memory, out->definition);
    if (text_is_empty(in->new_name)) {
        present_done(self, shown, "Changed the %s %s.", type_word(self), self->operands.items[0]);
    } else {
        present_done(self, shown, "Renamed the %s %s to %s.", type_word(self),
                     self->operands.items[0], in->new_name);
    }
    return OK;
}

status definitions_list(invocation *self, ApiObjectType type, ApiListDefinitionsResponse *out) {
    ApiListDefinitionsRequest in = API_LIST_DEFINITIONS_REQUEST__INIT;
    in.metalake = self->metalake;
    in.type = type;
    do {
        ApiListDefinitionsResponse *page = NULL;
        TRY(GOVERN(self, ListDefinitions, &in, &page));
        for (size_t i = 0; i < page->n_definitions; i++) {
            PROTO_PUSH(self->memory, out, definitions, page->definitions[i]);
        }
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}

static status list(invocation *self) {
    ApiObjectType type = ((const options *)self->options)->type;
    ApiListDefinitionsResponse found = API_LIST_DEFINITIONS_RESPONSE__INIT;
    TRY(definitions_list(self, type, &found));
    json_t *all = json_array();
    for (size_t i = 0; i < found.n_definitions; i++) {
        json_array_append_new(all, to_json(self->memory, found.definitions[i]));
    }
    present_list(self, all,
                 type == OBJECT_TYPE(USER)     ? KEYS("name", "roles", "groups", "comment")
                 : type == OBJECT_TYPE(GROUP)  ? KEYS("name", "roles", "comment")
                 : type == OBJECT_TYPE(POLICY) ? KEYS("name", "kind", "enabled", "comment")
                                               : KEYS("name", "create_time_ms", "comment"));
    return OK;
}

status definition_get(invocation *self, ApiObjectName *name, ApiDefinition **out) {
    ApiGetDefinitionRequest in = API_GET_DEFINITION_REQUEST__INIT;
    ApiGetDefinitionResponse *reply = NULL;
    in.metalake = self->metalake;
    in.name = name;
    TRY(GOVERN(self, GetDefinition, &in, &reply));
    REQUIRE(reply->definition != NULL, INTERNAL, "the reply holds no definition");
    *out = reply->definition;
    return OK;
}

static status find_members(invocation *self, const char *group, text_list *out) {
    ApiListDefinitionsResponse users = API_LIST_DEFINITIONS_RESPONSE__INIT;
    TRY(definitions_list(self, OBJECT_TYPE(USER), &users));
    for (size_t i = 0; i < users.n_definitions; i++) {
        const ApiDefinition *each = users.definitions[i];
        if (each->kind_case == API_DEFINITION__KIND_USER &&
            text_list_has(PROTO_TEXTS(each->user, groups), group)) {
            ARENA_PUSH(self->memory, out->items, out->count, each->name);
        }
    }
    return OK;
}

static status show(invocation *self) {
    ApiDefinition *found = NULL;
    TRY(definition_get(self, definition_named(self), &found));
    json_auto_t *shown = to_json(self->memory, found);
    if (found->kind_case == API_DEFINITION__KIND_GROUP) {
        text_list members = {0};
        TRY(find_members(self, found->name, &members));
        json_object_set_new(shown, "visible_users", json_from_texts(members));
    }
    if (found->kind_case == API_DEFINITION__KIND_ROLE) {
        json_t *grants = json_array();
        for (size_t i = 0; i < found->role->n_grants; i++) {
            json_array_append_new(grants, grant_to_json(self->memory, found->role->grants[i]));
        }
        json_object_set_new(shown, "grants", grants);
    }
    present_object(self, TAKE(shown));
    return OK;
}

static status set(invocation *self) {
    ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT;
    if (self->operands.count == 1 && ((const options *)self->options)->comment == NULL) {
        usage_exit(self->command, "give a property or --comment");
    }
    properties typed = {0};
    TRY(remote_read_properties(self, remote_operands_from(self, 1), &typed));
    in.properties = PROTO_NEW(self->memory, ApiPropertyChanges);
    PROTO_SET_MAP(self->memory, in.properties, set, typed);
    return definition_send_update(self, &in);
}

static status unset(invocation *self) {
    ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT;
    in.properties = PROTO_NEW(self->memory, ApiPropertyChanges);
    PROTO_SET_TEXTS(in.properties, remove, remote_operands_from(self, 1));
    return definition_send_update(self, &in);
}

static status drop(invocation *self) {
    ApiDropDefinitionRequest in = API_DROP_DEFINITION_REQUEST__INIT;
    ApiDropDefinitionResponse *out = NULL;
    in.metalake = self->metalake;
    in.name = definition_named(self);
    TRY(GOVERN(self, DropDefinition, &in, &out));
    present_done(self, json_pack("{ss}", "name", self->operands.items[0]), "Dropped the %s %s.%s",
                 type_word(self), self->operands.items[0],
                 in.name->type == OBJECT_TYPE(USER)
                     ? " That name keeps its API keys and what it owns: see `growler key list`."
                     : "");
    return OK;
}

static const action common[] = {
    {"list", "", 0, 0, "Lists them.", list},
    {"show", "NAME", 1, 1, "Shows one.", show},
    {"set", "NAME [PROPERTY...]", 1, SIZE_MAX, "Sets properties or its comment.", set},
    {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", unset},
    {"drop", "NAME", 1, 1, "Removes one.", drop},
};

status definitions_run(arena *memory, ApiObjectType type, remote_command command, int argc,
                       char **argv) {
    options chosen = {type, NULL};
    const action_flag flags[] = {COMMENT_FLAG(&chosen.comment)};
    command.actions[0] = (action_list)FLAG_LIST(common);
    command.notes = TEXT_CONCAT(memory, PROPERTY_NOTE, command.notes);
    command.action_flags = (action_flag_list)FLAG_LIST(flags);
    command.options = &chosen;
    return remote_run(memory, &command, argc, argv);
}
