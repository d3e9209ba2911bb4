#include "services/catalog/gravitino_rest/alteration.h"

/* A NULL value removes its key. */
typedef struct {
    property *items;
    size_t count;
} edits;

typedef struct {
    arena *memory;
    alteration *out;
    edits properties;
    edits uris;
    edits aliases;
} reader;

static status read_edit(arena *memory, const json_t *update, const char *key_member,
                        const char *value_member, edits *all) {
    property edit = {0};
    TRY(json_required_text(update, key_member, &edit.key));
    TRY(value_member == NULL ? OK : json_required_text(update, value_member, &edit.value));
    ARENA_PUSH(memory, all->items, all->count, edit);
    return OK;
}

static status rename_to(reader *self, const json_t *update) {
    TRY(json_required_text(update, "newName", &self->out->new_name));
    REQUIRE(!text_is_empty(self->out->new_name), INVALID_ARGUMENT, "`newName` is empty");
    return OK;
}

static status set_comment(reader *self, const json_t *update) {
    self->out->comment = "";
    return json_optional_text(update, "newComment", &self->out->comment);
}

static status set_property(reader *self, const json_t *update) {
    return read_edit(self->memory, update, "property", "value", &self->properties);
}

static status remove_property(reader *self, const json_t *update) {
    return read_edit(self->memory, update, "property", NULL, &self->properties);
}

static status update_uri(reader *self, const json_t *update) {
    property edit = {.key = UNNAMED_LOCATION};
    TRY(json_optional_text(update, "uriName", &edit.key));
    TRY(json_required_text(update, "newUri", &edit.value));
    ARENA_PUSH(self->memory, self->uris.items, self->uris.count, edit);
    return OK;
}

static status add_uri(reader *self, const json_t *update) {
    return read_edit(self->memory, update, "uriName", "uri", &self->uris);
}

static status remove_uri(reader *self, const json_t *update) {
    return read_edit(self->memory, update, "uriName", NULL, &self->uris);
}

static status edit_aliases(reader *self, const json_t *update, const char *member,
                           const char *value) {
    text_list names = {0};
    TRY(json_optional_texts(self->memory, update, member, &names));
    for (size_t i = 0; i < names.count; i++) {
        ARENA_PUSH(self->memory, self->aliases.items, self->aliases.count,
                   (property){names.items[i], value});
    }
    return OK;
}

static status update_aliases(reader *self, const json_t *update) {
    TRY(edit_aliases(self, update, "aliasesToRemove", NULL));
    return edit_aliases(self, update, "aliasesToAdd", "");
}

static status update_content(reader *self, const json_t *update) {
    self->out->content_update = update;
    return OK;
}

static const struct {
    const char *type;
    alterable needs;
    status (*read)(reader *self, const json_t *update);
} kinds[] = {
    {"rename", ALTERS_NAME, rename_to},
    {"updateComment", ALTERS_DESCRIPTION, set_comment},
    {"removeComment", ALTERS_DESCRIPTION, set_comment},
    {"setProperty", ALTERS_DESCRIPTION, set_property},
    {"removeProperty", ALTERS_DESCRIPTION, remove_property},
    {"updateUri", ALTERS_VERSION, update_uri},
    {"addUri", ALTERS_VERSION, add_uri},
    {"removeUri", ALTERS_VERSION, remove_uri},
    {"updateAliases", ALTERS_VERSION, update_aliases},
    {"updateContent", ALTERS_CONTENT, update_content},
};

static status read_update(reader *self, alterable also, const json_t *update) {
    const char *type = NULL;
    TRY(json_required_text(update, "@type", &type));
    text_list known = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if ((kinds[i].needs & ~also) != 0) {
            continue;
        }
        if (text_equal(kinds[i].type, type)) {
            return kinds[i].read(self, update);
        }
        ARENA_PUSH(self->memory, known.items, known.count, kinds[i].type);
    }
    return FAIL(INVALID_ARGUMENT, "`@type` must be one of %s, not `%s`",
                text_join(self->memory, known, ", "), type);
}

static ApiPropertyChanges *net_changes(arena *memory, edits all) {
    properties last = properties_from(memory, all.items, all.count);
    ApiPropertyChanges *changes = PROTO_NEW(memory, ApiPropertyChanges);
    PROTO_SET_MAP(memory, changes, set, properties_without_nulls(memory, last));
    for (size_t i = 0; i < last.count; i++) {
        if (last.items[i].value == NULL) {
            PROTO_PUSH(memory, changes, remove, last.items[i].key);
        }
    }
    return changes;
}

status read_alteration(const gravitino *self, alterable also, alteration *out) {
    arena *memory = self->memory;
    *out = (alteration){.new_name = ""};
    reader reading = {.memory = memory, .out = out};
    json_t *updates = NULL;
    TRY(json_required_array(self->body, "updates", &updates));
    for (size_t i = 0; i < json_array_size(updates); i++) {
        TRY(status_wrap(read_update(&reading, also, json_array_get(updates, i)), "`updates[%zu]`",
                        i));
    }
    out->properties = net_changes(memory, reading.properties);
    out->uris = net_changes(memory, reading.uris);
    ApiPropertyChanges *aliases = net_changes(memory, reading.aliases);
    out->removed_aliases = PROTO_TEXTS(aliases, remove);
    for (size_t i = 0; i < aliases->n_set; i++) {
        ARENA_PUSH(memory, out->added_aliases.items, out->added_aliases.count,
                   aliases->set[i]->key);
    }
    return OK;
}

status read_asset_update(const gravitino *self, ApiUpdateAsset **out) {
    alteration wanted;
    TRY(read_alteration(self, ALTERS_NAME, &wanted));
    ApiUpdateAsset *update = PROTO_NEW(self->memory, ApiUpdateAsset);
    update->identifier = self->name;
    update->new_name = wanted.new_name;
    SET_DESCRIPTION(update, API_UPDATE_ASSET, wanted);
    *out = update;
    return OK;
}
