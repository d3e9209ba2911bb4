#include "services/compactor/debris.h"

#include <stdlib.h>

#include "lib/base/tree.h"
#include "lib/store/layout.h"

/* Every replacement of a root is staged under this one name, and removes what it finds there. */
#define REUSED_STAGING_NAME "/.growler-staging"

struct debris {
    cloud_client *cloud;
    char *store_url;
    tree found; /* Locations, each its own value. */
};

debris *debris_new(cloud_client *cloud, const char *store_url) {
    debris *self = memory_new(sizeof *self);
    *self = (debris){.cloud = cloud, .store_url = memory_copy_text(store_url)};
    return self;
}

void debris_free(debris *self) {
    tree_release(&self->found);
    free(self->store_url);
    free(self);
}

static status clear_folder(debris *self, const store_access *access, tree earlier,
                           const char *folder, text_list names) {
    SCOPED(arena_release) arena scratch = {0};
    for (size_t i = 0; i < names.count; i++) {
        SCOPED(shared_release)
        const char *url = shared_text(location_join(&scratch, folder, names.items[i]));
        if (tree_get(earlier, slice_of_text(url)) != NULL) {
            TRY(store_delete(access, url));
        } else if (!text_ends_with(url, REUSED_STAGING_NAME)) {
            tree_put(&self->found, slice_of_text(url), url);
        }
    }
    return OK;
}

status debris_clear(debris *self, const call *caller) {
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(tree_release) tree earlier = TAKE(self->found);
    store_access access = {.cloud = self->cloud, .call = caller};
    const char *tests = layout_scratch(&scratch, self->store_url);
    const char *staged[] = {tests, layout_catalogs(&scratch, self->store_url)};
    text_list names;
    TRY(store_list(&access, tests, SIZE_MAX, &scratch, &names));
    /* The folder may have been someone's before the store was put there. */
    text_list ours = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (uuid_parse(names.items[i], &(uuid){0})) {
            ARENA_PUSH(&scratch, ours.items, ours.count, names.items[i]);
        }
    }
    TRY(clear_folder(self, &access, earlier, tests, ours));
    for (size_t i = 0; i < COUNT_OF(staged); i++) {
        TRY(store_list_staging(staged[i], &scratch, &names));
        TRY(clear_folder(self, &access, earlier, staged[i], names));
    }
    return OK;
}
