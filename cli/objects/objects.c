#include "cli/objects/objects.h"

#include "cli/assignments.h"
#include "cli/usage.h"

ApiObjectName *objects_named(const invocation *self) {
    return name_read(self, options_of(self)->kind->type, self->operands.items[0]);
}

status objects_commit(invocation *self, const ApiObjectName *name, ApiChange **changes,
                      size_t count, const ApiChangeResult **out) {
    ApiCommitRequest in = API_COMMIT_REQUEST__INIT;
    ApiCommitResponse *reply = NULL;
    in.catalog = name_catalog(self, name);
    in.changes = changes;
    in.n_changes = count;
    in.include_metadata = self->wants_json;
    TRY(CALL(self, Commit, &in, &reply));
    REQUIRE(reply->n_results == count, INTERNAL, "the reply lacks a result");
    *out = reply->results[count - 1];
    return OK;
}

static status describe(const invocation *self, const ApiObjectName *name,
                       const ApiChangeResult *found, json_t **out) {
    json_t *members = NULL;
    TRY(options_of(self)->kind->describe(self->memory, found, &members));
    *out = with_members(name_to_json(self->memory, name), members);
    return OK;
}

status objects_apply(invocation *self, const ApiObjectName *name, ApiChange *change,
                     const char *verb) {
    const ApiChangeResult *result = NULL;
    TRY(objects_commit(self, name, &change, 1, &result));
    json_t *shown = NULL;
    TRY(self->wants_json ? describe(self, name, result, &shown) : OK);
    present_done(self, shown, "%s the %s %s.", verb, name_of_type(name->type),
                 name_spell(self->memory, name));
    return OK;
}

static status load(invocation *self, const ApiObjectName *name, json_t **out) {
    ApiChangeResult found = API_CHANGE_RESULT__INIT;
    TRY(options_of(self)->kind->fetch(self, name, &found));
    return describe(self, name, &found, out);
}

status objects_show(invocation *self) {
    json_t *shown = NULL;
    TRY(load(self, objects_named(self), &shown));
    present_object(self, shown);
    return OK;
}

/* The namespace that a list starts from. It has no levels for a whole catalog. */
static ApiObjectName *top_of_list(const invocation *self) {
    return self->operands.count > 0
               ? name_read(self, OBJECT_TYPE(NAMESPACE), self->operands.items[0])
               : name_within(self->memory, OBJECT_TYPE(NAMESPACE), self->catalog, (text_list){0},
                             NULL);
}

/* The depth of a namespace is bounded, and so is this recursion. */
// NOLINTNEXTLINE(misc-no-recursion)
static status walk(invocation *self, const char *catalog, text_list parent, progress *shown,
                   ApiListNamespacesResponse *out) {
    ApiListNamespacesRequest in = API_LIST_NAMESPACES_REQUEST__INIT;
    in.catalog = catalog;
    PROTO_SET_TEXTS(&in, parent, parent);
    do {
        ApiListNamespacesResponse *page = NULL;
        TRY(CALL(self, ListNamespaces, &in, &page));
        for (size_t i = 0; i < page->n_namespaces; i++) {
            text_list levels = PROTO_TEXTS(page->namespaces[i], levels);
            REQUIRE(levels.count == parent.count + 1, INTERNAL,
                    "the reply holds a stray namespace");
            PROTO_PUSH(self->memory, out, namespaces, page->namespaces[i]);
            progress_show(shown, "Found %zu namespaces", out->n_namespaces);
            TRY(remote_unless_gone(walk(self, catalog, levels, shown, out)));
        }
        in.page_token = page->next_page_token;
    } while (!text_is_empty(in.page_token));
    return OK;
}

status objects_find_namespaces(invocation *self, ApiListNamespacesResponse *out) {
    const ApiObjectName *top = top_of_list(self);
    SCOPED(progress_clear) progress shown = {0};
    return walk(self, name_catalog(self, top), PROTO_TEXTS(top, path), &shown, out);
}

/* In memory of its own, as a catalog's tables would not all fit. */
static status append_details(const invocation *self, const ApiObjectName *name, json_t *all) {
    SCOPED(arena_release) arena scratch = {0};
    invocation brief = *self;
    brief.memory = &scratch;
    json_t *shown = NULL;
    TRY(status_wrap(load(&brief, name, &shown), "%s", name_spell(&scratch, name)));
    json_array_append_new(all, shown);
    return OK;
}

static status append_those_in(invocation *self, const ApiObjectName *parent, progress *shown,
                              json_t *all) {
    const object_options *chosen = options_of(self);
    text_list names = {0};
    TRY(chosen->kind->list(self, parent, &names));
    for (size_t i = 0; i < names.count; i++) {
        const ApiObjectName *name = name_within(self->memory, chosen->kind->type, parent->catalog,
                                                PROTO_TEXTS(parent, path), names.items[i]);
        if (chosen->wants_details) {
            TRY(remote_unless_gone(append_details(self, name, all)));
        } else {
            json_array_append_new(all, name_to_json(self->memory, name));
        }
        progress_show(shown, "Found %zu %ss", json_array_size(all), name_of_type(name->type));
    }
    return OK;
}

status objects_list(invocation *self) {
    const ApiObjectName *top = top_of_list(self);
    ApiListNamespacesResponse below = API_LIST_NAMESPACES_RESPONSE__INIT;
    TRY(objects_find_namespaces(self, &below));
    json_auto_t *all = json_array();
    SCOPED(progress_clear) progress shown = {0};
    TRY(top->n_path > 0 ? append_those_in(self, top, &shown, all) : OK);
    for (size_t i = 0; i < below.n_namespaces; i++) {
        const ApiObjectName *parent = name_within(self->memory, top->type, top->catalog,
                                                  PROTO_TEXTS(below.namespaces[i], levels), NULL);
        TRY(remote_unless_gone(append_those_in(self, parent, &shown, all)));
    }
    progress_clear(&shown);
    const object_options *chosen = options_of(self);
    present_list(self, TAKE(all),
                 chosen->wants_details ? chosen->kind->detail_keys : KEYS("full_name"));
    return OK;
}

status objects_read_changes(const invocation *self, size_t first, bool removes,
                            ApiPropertyChanges **out) {
    *out = PROTO_NEW(self->memory, ApiPropertyChanges);
    text_list words = remote_operands_from(self, first);
    if (words.count == 0 && options_of(self)->comment == NULL) {
        usage_exit(self->command, "give a property or --comment");
    }
    if (removes) {
        PROTO_SET_TEXTS(*out, remove, words);
        return OK;
    }
    properties typed = {0};
    TRY(remote_read_properties(self, words, &typed));
    PROTO_SET_MAP(self->memory, *out, set, typed);
    return OK;
}

static status update(invocation *self, bool removes) {
    const ApiObjectName *name = objects_named(self);
    ApiPropertyChanges *changes = NULL;
    TRY(objects_read_changes(self, 1, removes, &changes));
    return objects_apply(self, name, options_of(self)->kind->update(self, name, changes),
                         "Changed");
}

status objects_set(invocation *self) {
    return update(self, false);
}

status objects_unset(invocation *self) {
    return update(self, true);
}

status objects_rename(invocation *self) {
    arena *memory = self->memory;
    const ApiObjectName *name = objects_named(self);
    const ApiObjectName *to = name_read_beside(self, name, self->operands.items[1]);
    ApiChange *change = options_of(self)->kind->rename(self, name, to);
    TRY(objects_commit(self, name, &change, 1, &(const ApiChangeResult *){NULL}));
    present_done(self, name_to_json(memory, to), "Renamed the %s %s to %s.",
                 name_of_type(name->type), name_spell(memory, name), name_spell(memory, to));
    return OK;
}
