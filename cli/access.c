/* `growler user`, `group`, `role` and `object`: who may do what. */
#include "cli/commands.h"
#include "cli/definitions.h"
#include "cli/usage.h"

static status create_member(invocation *self) {
    ApiDefinition made = API_DEFINITION__INIT;
    bool is_user = definition_named(self)->type == OBJECT_TYPE(USER);
    made.kind_case = is_user ? API_DEFINITION__KIND_USER : API_DEFINITION__KIND_GROUP;
    ApiMembership *member = *(is_user ? &made.user : &made.group) =
        PROTO_NEW(self->memory, ApiMembership);
    PROTO_SET_TEXTS(member, roles, remote_operands_from(self, 1));
    return definition_send_new(self, &made);
}

#define MEMBER_ACTION(function, change, field)                               \
    static status function(invocation *self) {                               \
        ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT; \
        in.change = PROTO_NEW(self->memory, ApiMembership);                  \
        PROTO_SET_TEXTS(in.change, field, remote_operands_from(self, 1));    \
        in.require_present = true;                                           \
        return definition_send_update(self, &in);                            \
    }
MEMBER_ACTION(add_roles, add, roles)
MEMBER_ACTION(remove_roles, remove, roles)
MEMBER_ACTION(join, add, groups)
MEMBER_ACTION(leave, remove, groups)

static const action member_actions[] = {
    {"create", "NAME [ROLE...]", 1, SIZE_MAX, "Adds one to the metalake.", create_member},
    {"add-role", "NAME ROLE...", 2, SIZE_MAX, "Gives it roles.", add_roles},
    {"remove-role", "NAME ROLE...", 2, SIZE_MAX, "Takes them away.", remove_roles},
};

status command_user(arena *memory, int argc, char **argv) {
    static const action own[] = {
        {"join", "NAME GROUP...", 2, SIZE_MAX, "Puts it in groups.", join},
        {"leave", "NAME GROUP...", 2, SIZE_MAX, "Takes it out of them.", leave},
    };
    remote_command command = {
        "Manages a metalake's users.",
        "NAME is what its token, API key or certificate proves.\n\nExamples:\n"
        "  growler user create ana analysts\n"
        "  growler user set ana --comment 'In finance'\n"
        "  growler user list",
        .actions = {[1] = FLAG_LIST(member_actions), FLAG_LIST(own)}};
    return definitions_run(memory, OBJECT_TYPE(USER), command, argc, argv);
}

status command_group(arena *memory, int argc, char **argv) {
    remote_command command = {
        "Manages a metalake's groups.",
        "A caller is in a group if its token lists it, or after `growler user join`. `show` lists\n"
        "those of the latter that you may see, which takes MANAGE_USERS or "
        "MANAGE_GRANTS.\n\nExamples:\n"
        "  growler group create finance analysts\n"
        "  growler group show finance",
        .actions = {[1] = FLAG_LIST(member_actions)}};
    return definitions_run(memory, OBJECT_TYPE(GROUP), command, argc, argv);
}

static status create_role(invocation *self) {
    ApiDefinition made = API_DEFINITION__INIT;
    made.kind_case = API_DEFINITION__KIND_ROLE;
    made.role = PROTO_NEW(self->memory, ApiRole);
    return definition_send_new(self, &made);
}

status command_role(arena *memory, int argc, char **argv) {
    static const action own[] = {
        {"create", "NAME", 1, 1, "Creates a role with no privileges.", create_role}};
    remote_command command = {
        "Manages a metalake's roles. `growler grant` manages their privileges.",
        "\nExamples:\n"
        "  growler role create loaders --comment 'Nightly jobs'\n"
        "  growler role show loaders",
        .actions = {[1] = FLAG_LIST(own)}};
    return definitions_run(memory, OBJECT_TYPE(ROLE), command, argc, argv);
}

static json_t *attachments_to_json(ApiAttachment *const *attachments, size_t count) {
    json_t *all = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(all, json_pack("{ss sb}", "name", attachments[i]->definition->name,
                                             "inherited", attachments[i]->inherited));
    }
    return all;
}

/* By id, as `growler table schema` gives it: the names would take the right to read the table. */
static json_t *column_tags_to_json(const ApiGetGovernanceResponse *rules) {
    json_t *all = json_array();
    for (size_t i = 0; i < rules->n_column_tags; i++) {
        const ApiColumnTag *each = rules->column_tags[i];
        json_array_append_new(all,
                              json_pack("{ss si}", "tag", each->tag, "field_id", each->field_id));
    }
    return all;
}

static status show_object(invocation *self) {
    ApiGetGovernanceRequest in = API_GET_GOVERNANCE_REQUEST__INIT;
    ApiGetGovernanceResponse *out = NULL;
    in.metalake = self->metalake;
    in.object = name_read_object(self, self->operands.items[0]);
    TRY(GOVERN(self, GetGovernance, &in, &out));
    const char *owner =
        out->owner == NULL
            ? NULL
            : TEXT_CONCAT(self->memory,
                          out->owner->is_group ? "group:" : "user:", out->owner->name);
    json_t *shown =
        json_pack("{ss ss? so so so}", "object", name_spell_object(self->memory, in.object),
                  "owner", owner, "roles", json_from_texts(PROTO_TEXTS(out, roles)), "tags",
                  attachments_to_json(out->tags, out->n_tags), "policies",
                  attachments_to_json(out->policies, out->n_policies));
    if (in.object->type == OBJECT_TYPE(TABLE)) {
        json_object_set_new(shown, "column_tags", column_tags_to_json(out));
    }
    present_object(self, shown);
    return OK;
}

static status set_owner(invocation *self) {
    ApiSetOwnerRequest in = API_SET_OWNER_REQUEST__INIT;
    ApiSetOwnerResponse *out = NULL;
    in.metalake = self->metalake;
    in.object = name_read_object(self, self->operands.items[0]);
    const char *typed = self->operands.items[1];
    const ApiObjectName *owner = strchr(typed, ':') == NULL ? NULL : name_read_object(self, typed);
    if (owner == NULL || (owner->type != OBJECT_TYPE(USER) && owner->type != OBJECT_TYPE(GROUP))) {
        usage_exit(self->command, "an owner is user:NAME or group:NAME, not `%s`", typed);
    }
    in.owner = PROTO_NEW(self->memory, ApiOwner);
    in.owner->is_group = owner->type == OBJECT_TYPE(GROUP);
    in.owner->name = owner->path[0];
    TRY(GOVERN(self, SetOwner, &in, &out));
    const char *object = name_spell_object(self->memory, in.object);
    const char *spelt = name_spell_object(self->memory, owner);
    present_done(self, json_pack("{ss ss}", "object", object, "owner", spelt), "Handed %s to %s.",
                 object, spelt);
    return OK;
}

status command_object(arena *memory, int argc, char **argv) {
    static const action own[] = {
        {"show", "OBJECT", 1, 1, "Shows its owner, roles, tags and policies.", show_object},
        {"set-owner", "OBJECT OWNER", 2, 2, "Hands it to user:NAME or group:NAME.", set_owner},
    };
    remote_command command = {"Shows how an object is governed, and changes its owner.",
                              OBJECT_NOTE "\nExamples:\n"
                                          "  growler user create bo\n"
                                          "  growler object set-owner namespace:sales user:bo\n"
                                          "  growler object show table:sales.orders",
                              .actions = {FLAG_LIST(own)}, .takes_catalog = true};
    return remote_run(memory, &command, argc, argv);
}
