/* `growler user`, `group`, `role` and `object`: who may do what. */
#include "cli/commands.h"
#include "cli/definitions.h"
#include "lib/naming/naming.h"
#include "lib/proto/to_json.h"

static status create_member(invocation *self) {
    ApiDefinition made = API_DEFINITION__INIT;
    bool is_user = definition_named(self)->type == API_OBJECT_TYPE__OBJECT_TYPE_USER;
    made.kind_case = is_user ? API_DEFINITION__KIND_USER : API_DEFINITION__KIND_GROUP;
    ApiMember *member = *(is_user ? &made.user : &made.group) = PROTO_NEW(self->memory, ApiMember);
    PROTO_SET_TEXTS(member, roles, remote_operands_from(self, 1));
    return definition_send_new(self, &made);
}

#define MEMBER_ACTION(function, change, field)                               \
    static status function(invocation *self) {                               \
        ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT; \
        in.change = PROTO_NEW(self->memory, ApiMember);                      \
        PROTO_SET_TEXTS(in.change, field, remote_operands_from(self, 1));    \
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
    remote_command command = {"Manages a metalake's users.",
                              "NAME is what its token, API key or certificate proves:\n\n"
                              "  growler user create ana analysts",
                              .actions = {FLAG_LIST(member_actions), FLAG_LIST(own)}};
    return definitions_run(memory, API_OBJECT_TYPE__OBJECT_TYPE_USER, command, argc, argv);
}

status command_group(arena *memory, int argc, char **argv) {
    remote_command command = {
        "Manages a metalake's groups.",
        "A caller is in a group if its token lists it, or after `growler user join`.",
        .actions = {FLAG_LIST(member_actions)}};
    return definitions_run(memory, API_OBJECT_TYPE__OBJECT_TYPE_GROUP, command, argc, argv);
}

static status create_role(invocation *self) {
    ApiDefinition made = API_DEFINITION__INIT;
    made.kind_case = API_DEFINITION__KIND_ROLE;
    made.role = PROTO_NEW(self->memory, ApiRole);
    return definition_send_new(self, &made);
}

/* Both at once is a revocation. */
static status update_grants(invocation *self, bool allows, bool denies) {
    ApiUpdateGrantsRequest in = API_UPDATE_GRANTS_REQUEST__INIT;
    ApiUpdateGrantsResponse *out = NULL;
    in.metalake = self->metalake;
    in.role = self->operands.items[0];
    in.revoke = allows && denies;
    in.grant = PROTO_NEW(self->memory, ApiGrant);
    TRY(object_from_word(self, self->operands.items[1], &in.grant->object));
    text_list names =
        text_split_list(self->memory, text_join(self->memory, remote_operands_from(self, 2), ","));
    ApiPrivilege *privileges = ARENA_ARRAY(self->memory, ApiPrivilege, names.count);
    for (size_t i = 0; i < names.count; i++) {
        TRY(privilege_parse(self->memory, names.items[i], &privileges[i]));
    }
    in.grant->allow = in.grant->deny = privileges;
    in.grant->n_allow = allows ? names.count : 0;
    in.grant->n_deny = denies ? names.count : 0;
    return GOVERN(self, UpdateGrants, &in, &out);
}

static status allow(invocation *self) {
    return update_grants(self, true, false);
}

static status deny(invocation *self) {
    return update_grants(self, false, true);
}

static status revoke_both(invocation *self) {
    return update_grants(self, true, true);
}

status command_role(arena *memory, int argc, char **argv) {
    static const action own[] = {
        {"create", "NAME", 1, 1, "Creates a role with no privileges.", create_role},
        {"allow", "NAME OBJECT PRIVILEGE...", 3, SIZE_MAX, "Allows them there and below.", allow},
        {"deny", "NAME OBJECT PRIVILEGE...", 3, SIZE_MAX, "Denies them, whatever else allows them.",
         deny},
        {"revoke", "NAME OBJECT PRIVILEGE...", 3, SIZE_MAX, "Undoes either.", revoke_both},
    };
    remote_command command = {
        "Manages a metalake's roles.",
        OBJECT_NOTE
        "\n\n  growler role allow analysts catalog:main USE_CATALOG USE_SCHEMA SELECT_TABLE",
        .actions = {FLAG_LIST(own)}};
    return definitions_run(memory, API_OBJECT_TYPE__OBJECT_TYPE_ROLE, command, argc, argv);
}

static status show_object(invocation *self) {
    ApiGetGovernanceRequest in = API_GET_GOVERNANCE_REQUEST__INIT;
    ApiGetGovernanceResponse *out = NULL;
    in.metalake = self->metalake;
    TRY(object_from_word(self, self->operands.items[0], &in.object));
    TRY(GOVERN(self, GetGovernance, &in, &out));
    print_json(proto_to_json(&out->base));
    return OK;
}

static status set_owner(invocation *self) {
    ApiSetOwnerRequest in = API_SET_OWNER_REQUEST__INIT;
    ApiSetOwnerResponse *out = NULL;
    ApiObjectName *owner = NULL;
    in.metalake = self->metalake;
    TRY(object_from_word(self, self->operands.items[0], &in.object));
    TRY(object_from_word(self, self->operands.items[1], &owner));
    in.owner = PROTO_NEW(self->memory, ApiOwner);
    in.owner->is_group = owner->type == API_OBJECT_TYPE__OBJECT_TYPE_GROUP;
    REQUIRE(in.owner->is_group || owner->type == API_OBJECT_TYPE__OBJECT_TYPE_USER,
            INVALID_ARGUMENT, "an owner is user:NAME or group:NAME");
    in.owner->name = owner->path[0];
    return GOVERN(self, SetOwner, &in, &out);
}

status command_object(arena *memory, int argc, char **argv) {
    static const action own[] = {
        {"show", "OBJECT", 1, 1, "Prints its owner, tags, policies and roles.", show_object},
        {"set-owner", "OBJECT OWNER", 2, 2, "Hands it to user:NAME or group:NAME.", set_owner},
    };
    return remote_run(memory,
                      &(remote_command){"Shows how an object is governed.", OBJECT_NOTE,
                                        .actions = {FLAG_LIST(own)}},
                      argc, argv);
}
