#include "cli/objects/assets.h"

#include "cli/usage.h"

/* As the API calls a location that has no name. */
#define UNNAMED "unknown"

ApiChange *assets_update(invocation *self, const ApiObjectName *name, ApiPropertyChanges *changes) {
    arena *memory = self->memory;
    bool is_model = name->type == OBJECT_TYPE(MODEL);
    ApiChange *change = is_model
                            ? NEW_CHANGE(memory, UPDATE_MODEL, update_model, ApiUpdateAsset)
                            : NEW_CHANGE(memory, UPDATE_FILESET, update_fileset, ApiUpdateAsset);
    ApiUpdateAsset *update = is_model ? change->update_model : change->update_fileset;
    update->identifier = name_identifier(memory, name);
    update->properties = changes;
    if (options_of(self)->comment != NULL) {
        update->new_comment_case = API_UPDATE_ASSET__NEW_COMMENT_COMMENT;
        update->comment = options_of(self)->comment;
    }
    return change;
}

ApiChange *assets_rename(invocation *self, const ApiObjectName *name, const ApiObjectName *to) {
    ApiIdentifier *wanted = name_identifier(self->memory, to);
    ApiIdentifier *possible = name_identifier(self->memory, name);
    possible->name = wanted->name;
    if (!proto_equal(&wanted->base, &possible->base)) {
        usage_exit(self->command, "a %s cannot move to another namespace",
                   name_of_type(name->type));
    }
    ApiChange *change = assets_update(self, name, NULL);
    (name->type == OBJECT_TYPE(MODEL) ? change->update_model : change->update_fileset)->new_name =
        wanted->name;
    return change;
}

static bool has_label(const char *text) {
    return text[strcspn(text, "=:/")] == '=';
}

status assets_read_locations(arena *memory, const char *typed, properties *out) {
    if (typed == NULL || !has_label(typed)) {
        *out = typed == NULL ? (properties){0} : PROPERTIES(memory, {UNNAMED, typed});
        return OK;
    }
    text_list items = text_split_list(memory, typed);
    property *pairs = ARENA_ARRAY(memory, property, items.count);
    for (size_t i = 0; i < items.count; i++) {
        REQUIRE(has_label(items.items[i]), INVALID_ARGUMENT,
                "`%s` is in a list, and so must be LABEL=URL", items.items[i]);
        int size = (int)strcspn(items.items[i], "=");
        pairs[i] = (property){text_trim(memory, arena_printf(memory, "%.*s", size, items.items[i])),
                              text_trim(memory, items.items[i] + size + 1)};
    }
    *out = properties_from(memory, pairs, items.count);
    REQUIRE(out->count == items.count, INVALID_ARGUMENT, "`%s` has a label twice", typed);
    return OK;
}

status assets_list_versions(invocation *self, const ApiObjectName *model,
                            ApiListModelVersionsResponse *out) {
    ApiListModelVersionsRequest in = API_LIST_MODEL_VERSIONS_REQUEST__INIT;
    in.catalog = name_catalog(self, model);
    in.model = name_identifier(self->memory, model);
    do {
        ApiListModelVersionsResponse *page = NULL;
        TRY(CALL(self, ListModelVersions, &in, &page));
        for (size_t i = 0; i < page->n_model_versions; i++) {
            PROTO_PUSH(self->memory, out, model_versions, page->model_versions[i]);
        }
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}
