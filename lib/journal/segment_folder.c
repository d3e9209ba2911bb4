#include "lib/journal/segment_folder.h"

#include "lib/base/parallel.h"
#include "lib/store/layout.h"

typedef struct {
    segment_store functions;
    store_access access;
    const char *url;
} folder;

static status read_segment(void *context, const char *name, arena *memory, slice *out) {
    const folder *self = context;
    return store_read_file(&self->access, location_join(memory, self->url, name), 0, memory, out);
}

static status create_segment(void *context, const char *name, slice bytes) {
    const folder *self = context;
    SCOPED(arena_release) arena scratch = {0};
    return store_ensure_file(&self->access, location_join(&scratch, self->url, name), bytes);
}

static status list_segments(void *context, arena *memory, text_list *out) {
    const folder *self = context;
    return store_list(&self->access, self->url, SIZE_MAX, memory, out);
}

static status remove_segment(void *context, const char *name) {
    const folder *self = context;
    SCOPED(arena_release) arena scratch = {0};
    return store_delete(&self->access, location_join(&scratch, self->url, name));
}

const segment_store *segment_folder(arena *memory, store_access access, const char *root_url) {
    folder *self = ARENA_NEW(memory, folder);
    *self =
        (folder){{self, read_segment, create_segment, list_segments, remove_segment, parallel_for},
                 access,
                 layout_segments(memory, root_url)};
    return &self->functions;
}
