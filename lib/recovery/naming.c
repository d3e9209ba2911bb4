#include "lib/recovery/naming.h"

#include "lib/proto/proto.h"
#include "lib/store/layout.h"

static status check_apart(const registered_catalog *saved, const registered_catalog *other) {
    SCOPED(arena_release) arena scratch = {0};
    text_list own = PROTO_TEXTS(saved->entry->catalog_name, warehouses);
    text_list taken = PROTO_TEXTS(other->entry->catalog_name, warehouses);
    for (size_t i = 0; i < own.count; i++) {
        for (size_t j = 0; j < taken.count; j++) {
            location left;
            location right;
            TRY(layout_resolve(&scratch, own.items[i], &left));
            TRY(layout_resolve(&scratch, taken.items[j], &right));
            REQUIRE(!location_overlaps(left, right), ALREADY_EXISTS,
                    "its warehouse %s overlaps that of the catalog %s.%s", own.items[i],
                    other->metalake->name, other->entry->name);
        }
    }
    return OK;
}

static status build_name(void *context, const state *registry, arena *memory,
                         StoredRecord *record) {
    const registered_catalog *saved = context;
    registered_catalog each;
    for (tree_cursor at = tree_start(registry->entries.by_id);
         registry_next_catalog(registry, &at, &each);) {
        if (uuid_equal(each.uuid, saved->uuid)) {
            return OK;
        }
        TRY(check_apart(saved, &each));
    }
    /* Its grants are to the roles of that very metalake. */
    const StoredEntry *metalake = directory_get(&registry->entries, saved->metalake->id);
    REQUIRE(metalake != NULL && metalake->kind_case == STORED_ENTRY__KIND_METALAKE,
            METALAKE_NOT_FOUND, "its metalake %s has been dropped: restore the whole store",
            saved->metalake->name);
    REQUIRE(directory_find(&registry->entries, metalake->id, GROUP_CATALOGS, saved->entry->name) ==
                NULL,
            ALREADY_EXISTS, "another catalog has that name now: rename that one first");
    StoredDirectoryChange *change = PROTO_NEW(memory, StoredDirectoryChange);
    change->kind_case = STORED_DIRECTORY_CHANGE__KIND_PUT;
    change->put = proto_copy(memory, &saved->entry->base);
    change->put->id = registry->entries.next_id;
    PROTO_PUSH(memory, record, directory, change);
    return OK;
}

status naming_check(const state *registry, const registered_catalog *saved) {
    SCOPED(arena_release) arena scratch = {0};
    return build_name((void *)saved, registry, &scratch, PROTO_NEW(&scratch, StoredRecord));
}

status naming_ensure(const capture *registry, store_traits traits,
                     const registered_catalog *saved) {
    SCOPED(arena_release) arena scratch = {0};
    journal *log =
        arena_hold(&scratch, journal_new(registry->home.cloud, registry->url, traits,
                                         OBJECT_REGISTRY, registry->owner, (journal_options){0}));
    return journal_commit(log, &CALL_WITHIN_MS(SITE_REQUEST_MS_MAX),
                          (commit_order){.build = build_name, .context = (void *)saved}, &scratch,
                          &(commit_receipt){0});
}
