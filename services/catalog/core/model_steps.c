#include "services/catalog/core/assets.h"

enum { ALIASES_MAX = 64 };

static void show_model(const step_run *run, const ApiIdentifier *name, const StoredEntry *entry) {
    arena *memory = step_lasting_memory(run);
    run->step->result.model = model_describe(memory, name, PROTO_COPY(memory, entry));
}

status step_create_model(const step_run *run) {
    const ApiModel *in = run->step->change->create_model;
    StoredEntry *entry = NULL;
    TRY(asset_begin(run, STORED_ENTRY__KIND_MODEL, in->identifier, in->comment, &entry));
    TRY(asset_set_properties(run, entry, PROTO_MAP(run->memory, in, properties)));
    entry->model = PROTO_NEW(run->memory, StoredModelEntry);
    record_create(run->memory, run->current, run->record, entry);
    show_model(run, in->identifier, entry);
    return OK;
}

status step_update_model(const step_run *run) {
    const ApiUpdateAsset *in = run->step->change->update_model;
    StoredEntry *entry = NULL;
    TRY(asset_update(run, STORED_ENTRY__KIND_MODEL, in, &entry));
    show_model(run, asset_next_name(step_lasting_memory(run), in), entry);
    return OK;
}

status step_drop_model(const step_run *run) {
    const StoredEntry *model = NULL;
    TRY(find_member(run->current, STORED_ENTRY__KIND_MODEL, run->step->change->drop_model, &model));
    directory_walk walk =
        directory_children(&run->current->entries, model->id, STORED_ENTRY__KIND_MODEL_VERSION, "");
    for (const StoredEntry *version; (version = directory_next(&walk)) != NULL;) {
        record_remove(run->memory, run->record, version->id);
    }
    record_remove(run->memory, run->record, model->id);
    return OK;
}

static status add_aliases(const step_run *run, StoredEntry *entry, text_list aliases) {
    const StoredEntry *model = directory_get(&run->current->entries, entry->parent_id);
    StoredModelVersionEntry *version = entry->model_version;
    for (size_t i = 0; i < aliases.count; i++) {
        const char *alias = aliases.items[i];
        if (text_list_has(PROTO_TEXTS(version, aliases), alias)) {
            continue;
        }
        TRY(check_name("alias", alias));
        REQUIRE(!text_to_int64(alias, &(int64_t){0}), INVALID_ARGUMENT,
                "Invalid alias `%s`: it would be taken for a version's number", alias);
        REQUIRE(version->n_aliases < ALIASES_MAX, LIMIT_EXCEEDED,
                "a version has more than the limit of %d aliases", ALIASES_MAX);
        const StoredEntry *holder = lookup_model_alias(run->current, model, alias);
        REQUIRE(holder == NULL || holder->id == entry->id, ALREADY_EXISTS,
                "Alias already exists: `%s` is version %s", alias, holder->name);
        PROTO_PUSH(run->memory, version, aliases, alias);
    }
    return OK;
}

/* `owner` is the version as it was, or the model of a new one. */
static status set_uris(const step_run *run, const StoredEntry *owner, StoredEntry *entry,
                       properties uris) {
    REQUIRE(uris.count > 0, INVALID_ARGUMENT, "a model's version needs a URI");
    property *trimmed = ARENA_ARRAY(run->memory, property, uris.count);
    for (size_t i = 0; i < uris.count; i++) {
        trimmed[i] = (property){uris.items[i].key, text_trim(run->memory, uris.items[i].value)};
        TRY(check_name("URI", trimmed[i].value));
    }
    PROTO_SET_MAP(run->memory, entry->model_version, uris, ((properties){trimmed, uris.count}));
    return asset_check_locations(run, owner, entry, uris);
}

static void show_version(const step_run *run, const ApiIdentifier *model,
                         const StoredEntry *entry) {
    arena *memory = step_lasting_memory(run);
    run->step->result.model_version =
        model_version_describe(memory, model, PROTO_COPY(memory, entry));
}

status step_create_model_version(const step_run *run) {
    const ApiModelVersion *in = run->step->change->create_model_version;
    const StoredEntry *model = NULL;
    TRY(find_member(run->current, STORED_ENTRY__KIND_MODEL, in->model, &model));
    int32_t number = model->model->next_version;
    REQUIRE(number < INT32_MAX, LIMIT_EXCEEDED, "the model has run out of version numbers");
    StoredEntry *entry = entry_new(run->memory, step_author(run), model->id,
                                   arena_printf(run->memory, "%" PRId32, number));
    entry->comment = in->comment;
    entry->kind_case = STORED_ENTRY__KIND_MODEL_VERSION;
    entry->model_version = PROTO_NEW(run->memory, StoredModelVersionEntry);
    entry->model_version->request_mark = run->request_mark;
    TRY(asset_set_properties(run, entry, PROTO_MAP(run->memory, in, properties)));
    TRY(add_aliases(run, entry, PROTO_TEXTS(in, aliases)));
    TRY(set_uris(run, model, entry, PROTO_MAP(run->memory, in, uris)));

    StoredEntry *advanced = entry_revise(run->memory, step_author(run), model);
    advanced->model = PROTO_NEW(run->memory, StoredModelEntry);
    advanced->model->next_version = number + 1;
    record_put(run->memory, run->record, advanced);
    record_create(run->memory, run->current, run->record, entry);
    show_version(run, in->model, entry);
    return OK;
}

status step_update_model_version(const step_run *run) {
    const ApiUpdateModelVersion *in = run->step->change->update_model_version;
    arena *memory = run->memory;
    const StoredEntry *old = NULL;
    TRY(find_model_version(run->current, in->name, &old));
    StoredEntry *entry = entry_revise(memory, step_author(run), old);
    if (in->new_comment_case != API_UPDATE_MODEL_VERSION__NEW_COMMENT__NOT_SET) {
        entry->comment = in->comment;
    }
    properties next;
    TRY(change_properties(memory, PROTO_MAP(memory, old, properties), in->properties, &next));
    TRY(asset_set_properties(run, entry, next));
    entry->model_version = PROTO_NEW(memory, StoredModelVersionEntry);
    entry->model_version->request_mark = old->model_version->request_mark;
    for (size_t i = 0; i < old->model_version->n_aliases; i++) {
        const char *alias = old->model_version->aliases[i];
        if (!text_list_has(PROTO_TEXTS(in, remove_aliases), alias)) {
            PROTO_PUSH(memory, entry->model_version, aliases, alias);
        }
    }
    TRY(add_aliases(run, entry, PROTO_TEXTS(in, add_aliases)));
    TRY(change_properties(memory, PROTO_MAP(memory, old->model_version, uris), in->uris, &next));
    TRY(set_uris(run, old, entry, next));
    record_put(memory, run->record, entry);
    show_version(run, in->name->model, entry);
    return OK;
}

status step_drop_model_version(const step_run *run) {
    const StoredEntry *entry = NULL;
    TRY(find_model_version(run->current, run->step->change->drop_model_version, &entry));
    record_remove(run->memory, run->record, entry->id);
    return OK;
}
