/* What the steps on filesets and on models have in common. */
#include "services/catalog/core/assets.h"
#include "services/catalog/core/locations.h"
#include "services/catalog/core/placement.h"

enum { NAMED_LOCATIONS_MAX = 64 };

const ApiIdentifier *asset_next_name(arena *memory, const ApiUpdateAsset *in) {
    ApiIdentifier *name = PROTO_COPY(memory, in->identifier);
    name->name = text_is_empty(in->new_name) ? name->name : in->new_name;
    return name;
}

status asset_set_properties(const step_run *run, StoredEntry *entry, properties next) {
    TRY(check_plain_properties(next));
    PROTO_SET_MAP(run->memory, entry, properties, next);
    return OK;
}

status asset_begin(const step_run *run, StoredEntry__KindCase kind, const ApiIdentifier *name,
                   const char *comment, StoredEntry **out) {
    const StoredEntry *namespace = NULL;
    TRY(find_free_place(run->current, kind, name, &namespace));
    *out = entry_new(run->memory, step_author(run), namespace->id, name->name);
    (*out)->kind_case = kind;
    (*out)->comment = comment;
    return OK;
}

status asset_update(const step_run *run, StoredEntry__KindCase kind, const ApiUpdateAsset *in,
                    StoredEntry **out) {
    const StoredEntry *old = NULL;
    TRY(find_member(run->current, kind, in->identifier, &old));
    StoredEntry *entry = *out = entry_revise(run->memory, step_author(run), old);
    const ApiIdentifier *name = asset_next_name(run->memory, in);
    if (!text_equal(name->name, old->name)) {
        TRY(find_free_place(run->current, kind, name, &(const StoredEntry *){NULL}));
        entry->name = name->name;
    }
    if (in->new_comment_case != API_UPDATE_ASSET__NEW_COMMENT__NOT_SET) {
        entry->comment = in->comment;
    }
    properties next;
    TRY(change_properties(run->memory, PROTO_MAP(run->memory, old, properties), in->properties,
                          &next));
    TRY(asset_set_properties(run, entry, next));
    record_put(run->memory, run->record, entry);
    return OK;
}

status asset_check_locations(const step_run *run, const StoredEntry *owner, const StoredEntry *next,
                             properties named) {
    REQUIRE(named.count <= NAMED_LOCATIONS_MAX, LIMIT_EXCEEDED,
            "an object has more than the limit of %d locations", NAMED_LOCATIONS_MAX);
    for (size_t i = 0; i < named.count; i++) {
        TRY(check_name("location's name", named.items[i].key));
    }
    text_list folders = entry_locations(run->memory, next);
    TRY(check_locations(run->catalog->request.core, folders));
    for (size_t i = 0; i < folders.count; i++) {
        TRY(vending_check_scope(run->access.catalog_properties, (text_list){&folders.items[i], 1}));
    }
    return check_placement(run->catalog, run->current, owner, folders);
}
