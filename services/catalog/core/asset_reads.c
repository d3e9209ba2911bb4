#include <stdlib.h>

#include "services/catalog/core/assets.h"
#include "services/catalog/core/reads.h"

ApiFileset *fileset_describe(arena *memory, const ApiIdentifier *name, const StoredEntry *entry) {
    ApiFileset *shown = PROTO_NEW(memory, ApiFileset);
    shown->identifier = (ApiIdentifier *)name;
    shown->comment = entry->comment;
    shown->external = entry->fileset->external;
    PROTO_SET_MAP(memory, shown, locations, PROTO_MAP(memory, entry->fileset, locations));
    PROTO_SET_MAP(memory, shown, properties, PROTO_MAP(memory, entry, properties));
    shown->audit = entry_audit(memory, entry);
    return shown;
}

ApiModel *model_describe(arena *memory, const ApiIdentifier *name, const StoredEntry *entry) {
    ApiModel *shown = PROTO_NEW(memory, ApiModel);
    shown->identifier = (ApiIdentifier *)name;
    shown->comment = entry->comment;
    shown->next_version = entry->model->next_version;
    PROTO_SET_MAP(memory, shown, properties, PROTO_MAP(memory, entry, properties));
    shown->audit = entry_audit(memory, entry);
    return shown;
}

ApiModelVersion *model_version_describe(arena *memory, const ApiIdentifier *model,
                                        const StoredEntry *entry) {
    ApiModelVersion *shown = PROTO_NEW(memory, ApiModelVersion);
    shown->model = (ApiIdentifier *)model;
    shown->version = (int32_t)strtol(entry->name, NULL, 10);
    shown->comment = entry->comment;
    PROTO_SET_TEXTS(shown, aliases, PROTO_TEXTS(entry->model_version, aliases));
    PROTO_SET_MAP(memory, shown, uris, PROTO_MAP(memory, entry->model_version, uris));
    PROTO_SET_MAP(memory, shown, properties, PROTO_MAP(memory, entry, properties));
    shown->audit = entry_audit(memory, entry);
    return shown;
}

const StoredEntry *lookup_model_version(const state *current, const StoredEntry *model,
                                        int64_t number) {
    SCOPED(arena_release) arena scratch = {0};
    return directory_find(&current->entries, model->id, GROUP_MODEL_VERSIONS,
                          arena_printf(&scratch, "%" PRId64, number));
}

const StoredEntry *lookup_model_alias(const state *current, const StoredEntry *model,
                                      const char *alias) {
    directory_walk walk =
        directory_children(&current->entries, model->id, STORED_ENTRY__KIND_MODEL_VERSION, "");
    for (const StoredEntry *version; (version = directory_next(&walk)) != NULL;) {
        if (text_list_has(PROTO_TEXTS(version->model_version, aliases), alias)) {
            return version;
        }
    }
    return NULL;
}

status find_model_version(const state *current, const ApiModelVersionName *name,
                          const StoredEntry **out) {
    REQUIRE(name != NULL, INVALID_ARGUMENT, "the version's name is missing");
    const StoredEntry *model = NULL;
    TRY(find_member(current, STORED_ENTRY__KIND_MODEL, name->model, &model));
    int64_t number = 0;
    *out = text_to_int64(name->version, &number)
               ? lookup_model_version(current, model, number)
               : lookup_model_alias(current, model, name->version);
    SCOPED(arena_release) arena scratch = {0};
    REQUIRE(*out != NULL, MODEL_VERSION_NOT_FOUND, "Model version does not exist: `%s` of %s",
            name->version, display_relation(&scratch, name->model));
    return OK;
}

status see_model_version(const open_catalog *catalog, const state *current,
                         const ApiModelVersionName *name, const StoredEntry **out) {
    TRY(name == NULL ? OK
                     : see_member(catalog, current, STORED_ENTRY__KIND_MODEL, name->model, out));
    return find_model_version(current, name, out);
}

static status read_member(core_request request, const char *catalog, StoredEntry__KindCase kind,
                          const ApiIdentifier *name, const state **current,
                          const StoredEntry **out) {
    open_catalog opened;
    TRY(open_and_read(request, catalog, &opened, current));
    return see_member(&opened, *current, kind, name, out);
}

status fileset_get(core_request request, const char *catalog, const ApiIdentifier *name,
                   ApiFileset **out) {
    const StoredEntry *entry = NULL;
    TRY(read_member(request, catalog, STORED_ENTRY__KIND_FILESET, name, &(const state *){NULL},
                    &entry));
    *out = fileset_describe(request.memory, name, entry);
    return OK;
}

status fileset_list(core_request request, const char *catalog, text_list levels, page_request page,
                    name_page *out) {
    return member_list(request, catalog, STORED_ENTRY__KIND_FILESET, levels, page, out);
}

status model_get(core_request request, const char *catalog, const ApiIdentifier *name,
                 ApiModel **out) {
    const StoredEntry *entry = NULL;
    TRY(read_member(request, catalog, STORED_ENTRY__KIND_MODEL, name, &(const state *){NULL},
                    &entry));
    *out = model_describe(request.memory, name, entry);
    return OK;
}

status model_list(core_request request, const char *catalog, text_list levels, page_request page,
                  name_page *out) {
    return member_list(request, catalog, STORED_ENTRY__KIND_MODEL, levels, page, out);
}

status model_version_get(core_request request, const char *catalog, const ApiModelVersionName *name,
                         ApiModelVersion **out) {
    const state *current = NULL;
    const StoredEntry *entry = NULL;
    open_catalog opened;
    TRY(open_and_read(request, catalog, &opened, &current));
    TRY(see_model_version(&opened, current, name, &entry));
    *out = model_version_describe(request.memory, name->model, entry);
    return OK;
}

/* A page's token is the number of its first version. */
status model_version_list(core_request request, const char *catalog, const ApiIdentifier *model,
                          page_request page, ApiListModelVersionsResponse *out) {
    const state *current = NULL;
    const StoredEntry *holder = NULL;
    TRY(read_member(request, catalog, STORED_ENTRY__KIND_MODEL, model, &current, &holder));
    int64_t number = 0;
    REQUIRE(text_is_empty(page.token) || (text_to_int64(page.token, &number) && number >= 0),
            INVALID_ARGUMENT, "the page token is not one that this catalog gave out");
    for (; number < holder->model->next_version; number++) {
        const StoredEntry *entry = lookup_model_version(current, holder, number);
        if (entry != NULL && page.size > 0 && out->n_model_versions == page.size) {
            out->next_page_token = entry->name;
            break;
        }
        if (entry != NULL) {
            PROTO_PUSH(request.memory, out, model_versions,
                       model_version_describe(request.memory, model, entry));
        }
    }
    return OK;
}
