/* `growler metalake`. */
#include "cli/assignments.h"
#include "cli/objects/objects.h"
#include "cli/usage.h"
#include "protos/growler/v1/governance.pb-c.h"

/* The API reads an empty name as the default, or as no change. */
static const char *name_at(const invocation *self, size_t index) {
    if (text_is_empty(self->operands.items[index])) {
        usage_exit(self->command, "the name of the metalake is empty");
    }
    return self->operands.items[index];
}

static json_t *to_json(arena *memory, const ApiMetalake *metalake) {
    return with_audit(json_pack("{ss ss so}", "name", metalake->name, "comment", metalake->comment,
                                "properties", MAP_TO_JSON(memory, metalake, properties)),
                      metalake->audit);
}

static status done(const invocation *self, const ApiMetalake *metalake, const char *verb) {
    REQUIRE(metalake != NULL, INTERNAL, "the reply holds no metalake");
    present_done(self, to_json(self->memory, metalake), "%s the metalake %s.", verb,
                 self->operands.items[0]);
    return OK;
}

static status list(invocation *self) {
    ApiListMetalakesRequest in = API_LIST_METALAKES_REQUEST__INIT;
    json_auto_t *all = json_array();
    do {
        ApiListMetalakesResponse *page = NULL;
        TRY(CALL(self, ListMetalakes, &in, &page));
        for (size_t i = 0; i < page->n_metalakes; i++) {
            json_array_append_new(all, to_json(self->memory, page->metalakes[i]));
        }
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    present_list(self, TAKE(all), KEYS("name", "create_time_ms", "comment"));
    return OK;
}

static status show(invocation *self) {
    ApiGetMetalakeRequest in = API_GET_METALAKE_REQUEST__INIT;
    ApiGetMetalakeResponse *reply = NULL;
    in.metalake = name_at(self, 0);
    TRY(CALL(self, GetMetalake, &in, &reply));
    REQUIRE(reply->metalake != NULL, INTERNAL, "the reply holds no metalake");
    present_object(self, to_json(self->memory, reply->metalake));
    return OK;
}

static status create(invocation *self) {
    ApiCreateMetalakeRequest in = API_CREATE_METALAKE_REQUEST__INIT;
    ApiCreateMetalakeResponse *reply = NULL;
    properties typed = {0};
    in.name = name_at(self, 0);
    in.comment = options_of(self)->comment;
    TRY(remote_read_properties(self, remote_operands_from(self, 1), &typed));
    PROTO_SET_MAP(self->memory, &in, properties, typed);
    TRY(CALL(self, CreateMetalake, &in, &reply));
    return done(self, reply->metalake, "Created");
}

static status update(invocation *self, bool removes) {
    ApiUpdateMetalakeRequest in = API_UPDATE_METALAKE_REQUEST__INIT;
    ApiUpdateMetalakeResponse *reply = NULL;
    in.metalake = name_at(self, 0);
    TRY(objects_read_changes(self, 1, removes, &in.properties));
    if (options_of(self)->comment != NULL) {
        in.new_comment_case = API_UPDATE_METALAKE_REQUEST__NEW_COMMENT_COMMENT;
        in.comment = options_of(self)->comment;
    }
    TRY(CALL(self, UpdateMetalake, &in, &reply));
    return done(self, reply->metalake, "Changed");
}

static status set(invocation *self) {
    return update(self, false);
}

static status unset(invocation *self) {
    return update(self, true);
}

static status rename_to(invocation *self) {
    ApiUpdateMetalakeRequest in = API_UPDATE_METALAKE_REQUEST__INIT;
    ApiUpdateMetalakeResponse *reply = NULL;
    in.metalake = name_at(self, 0);
    in.new_name = name_at(self, 1);
    TRY(CALL(self, UpdateMetalake, &in, &reply));
    present_done(self, json_pack("{ss}", "name", in.new_name), "Renamed the metalake %s to %s.",
                 in.metalake, in.new_name);
    return OK;
}

/* The catalog refuses for catalogs only, and would drop these without a word. */
static status require_no_definitions(invocation *self, const char *metalake) {
    static const ApiObjectType types[] = {OBJECT_TYPE(USER), OBJECT_TYPE(GROUP), OBJECT_TYPE(ROLE),
                                          OBJECT_TYPE(TAG), OBJECT_TYPE(POLICY)};
    ApiListDefinitionsRequest in = API_LIST_DEFINITIONS_REQUEST__INIT;
    in.metalake = metalake;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        ApiListDefinitionsResponse *page = NULL;
        in.type = types[i];
        TRY(REMOTE_CALL(self, governance, ListDefinitions, &in, &page));
        REQUIRE(page->n_definitions == 0, NOT_EMPTY,
                "the metalake %s has the %s %s: drop all that it holds first, or give --force to "
                "lose it all",
                metalake, name_of_type(types[i]), page->definitions[0]->name);
    }
    return OK;
}

static status drop(invocation *self) {
    ApiDropMetalakeRequest in = API_DROP_METALAKE_REQUEST__INIT;
    ApiDropMetalakeResponse *reply = NULL;
    in.metalake = name_at(self, 0);
    in.force = options_of(self)->force;
    TRY(in.force ? OK : require_no_definitions(self, in.metalake));
    TRY(CALL(self, DropMetalake, &in, &reply));
    present_done(self, json_pack("{ss}", "name", in.metalake), "Dropped the metalake %s.",
                 in.metalake);
    return OK;
}

status command_metalake(arena *memory, int argc, char **argv) {
    static const action actions[] = {
        {"list", "", 0, 0, "Lists the metalakes.", list},
        {"show", "NAME", 1, 1, "Shows one.", show},
        {"create", "NAME [PROPERTY...]", 1, SIZE_MAX, "Creates a metalake.", create},
        {"set", "NAME [PROPERTY...]", 1, SIZE_MAX, "Sets properties or its comment.", set},
        {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", unset},
        {"rename", "NAME NEW_NAME", 2, 2, "Renames it. Its clients must follow.", rename_to},
        {"drop", "NAME", 1, 1, "Removes one that holds nothing.", drop},
    };
    object_options chosen = {0};
    const action_flag flags[] = {
        COMMENT_FLAG(&chosen.comment),
        {"drop",
         {"force", NULL, "Loses all that it holds. Tables' files stay.", .boolean = &chosen.force}},
    };
    remote_command command = {
        "Manages metalakes. Each has its own catalogs, users, roles, tags and policies.",
        PROPERTY_NOTE "\nExamples:\n"
                      "  growler metalake create research --comment 'Apart from production'\n"
                      "  growler catalog create trials --metalake research\n"
                      "  growler metalake list",
        .actions = {FLAG_LIST(actions)}, .options = &chosen, .action_flags = FLAG_LIST(flags)};
    return remote_run(memory, &command, argc, argv);
}
