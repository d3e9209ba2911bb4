#include "cli/definitions.h"

#include <stdio.h>

#include "cli/assignments.h"
#include "lib/naming/naming.h"
#include "lib/proto/to_json.h"

typedef struct {
    ApiObjectType type;
    const char *comment;
} options;

status object_from_word(const invocation *self, const char *word, ApiObjectName **out) {
    size_t length = strcspn(word, ":");
    const char *type = arena_printf(self->memory, "%.*s", (int)length, word);
    REQUIRE(word[length] == ':' || text_equal_ignoring_case(type, "metalake"), INVALID_ARGUMENT,
            "`%s` is not TYPE:NAME, such as table:main.sales.orders", word);
    return object_name_parse(self->memory, self->metalake, type,
                             word[length] == ':' ? word + length + 1 : self->metalake, out);
}

ApiObjectName *definition_named(const invocation *self) {
    ApiObjectName *name = PROTO_NEW(self->memory, ApiObjectName);
    name->type = ((const options *)self->options)->type;
    PROTO_PUSH(self->memory, name, path, self->operands.items[0]);
    return name;
}

static status print(const ApiDefinition *definition) {
    REQUIRE(definition != NULL, INTERNAL, "the reply holds no definition");
    print_json(proto_to_json(&definition->base));
    return OK;
}

status definition_send_new(invocation *self, ApiDefinition *made) {
    ApiCreateDefinitionRequest in = API_CREATE_DEFINITION_REQUEST__INIT;
    ApiCreateDefinitionResponse *out = NULL;
    in.metalake = self->metalake;
    in.definition = made;
    made->name = self->operands.items[0];
    made->comment = ((const options *)self->options)->comment;
    TRY(GOVERN(self, CreateDefinition, &in, &out));
    return print(out->definition);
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
    return print(out->definition);
}

static status list(invocation *self) {
    ApiListDefinitionsRequest in = API_LIST_DEFINITIONS_REQUEST__INIT;
    in.metalake = self->metalake;
    in.type = ((const options *)self->options)->type;
    do {
        ApiListDefinitionsResponse *page = NULL;
        TRY(GOVERN(self, ListDefinitions, &in, &page));
        for (size_t i = 0; i < page->n_definitions; i++) {
            puts(page->definitions[i]->name);
        }
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}

static status show(invocation *self) {
    ApiGetDefinitionRequest in = API_GET_DEFINITION_REQUEST__INIT;
    ApiGetDefinitionResponse *out = NULL;
    in.metalake = self->metalake;
    in.name = definition_named(self);
    TRY(GOVERN(self, GetDefinition, &in, &out));
    return print(out->definition);
}

static status set(invocation *self) {
    ApiUpdateDefinitionRequest in = API_UPDATE_DEFINITION_REQUEST__INIT;
    properties typed = {0};
    TRY(assignments_read(self->memory, remote_operands_from(self, 1), &typed));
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
    return GOVERN(self, DropDefinition, &in, &out);
}

static const action common[] = {
    {"list", "", 0, 0, "Prints each name.", list},
    {"show", "NAME", 1, 1, "Prints one as JSON.", show},
    {"set", "NAME [KEY=VALUE...]", 1, SIZE_MAX, "Sets properties, or with --comment its comment.",
     set},
    {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", unset},
    {"drop", "NAME", 1, 1, "Removes one.", drop},
};

status definitions_run(arena *memory, ApiObjectType type, remote_command command, int argc,
                       char **argv) {
    options chosen = {type, NULL};
    const flag flags[] = {{"comment", "TEXT", "For `create` and `set`.", .text = &chosen.comment}};
    command.actions[2] = (action_list)FLAG_LIST(common);
    command.flags = (flag_list)FLAG_LIST(flags);
    command.options = &chosen;
    return remote_run(memory, &command, argc, argv);
}
