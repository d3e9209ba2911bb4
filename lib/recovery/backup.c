/* The registry that is kept was read after every root. So it names no catalog that is missing, and
 * has given out every id that a root refers to. */
#include "lib/base/parallel.h"
#include "lib/recovery/inventory.h"
#include "lib/recovery/labels.h"
#include "lib/store/layout.h"

enum { PASSES_MAX = 100 };

typedef struct {
    const capture *original;
    const capture *copy;
} transfer;

static status copy_segment(void *context, size_t index) {
    const transfer *job = context;
    const segment_store *source = &job->original->segments;
    const char *name = job->original->named.items[index]->reference->name;
    SCOPED(arena_release) arena scratch = {0};
    slice bytes;
    TRY(source->read(source->context, name, &scratch, &bytes));
    return site_create(job->copy->home, location_join(&scratch, job->copy->segments_url, name),
                       bytes);
}

static status copy_root(const char *label, transfer job, FILE *report) {
    const capture *original = job.original;
    TRY(parallel_for(original->named.count, copy_segment, &job));
    TRY(site_create(job.copy->home, job.copy->url, capture_bytes(original)));
    fprintf(report, "Copied %s at position %" PRIu64 ": %zu segments, %" PRIu64 " bytes\n", label,
            capture_state(original)->position, original->named.count,
            original->opened.size + segments_size(original->named));
    return OK;
}

static status copy_new_catalogs(const capture *registry, site destination, tree *copied,
                                buffer *inventory, FILE *report) {
    const state *names = capture_state(registry);
    registered_catalog each;
    for (tree_cursor at = tree_start(names->entries.by_id);
         registry_next_catalog(names, &at, &each);) {
        if (tree_get(*copied, SLICE_OF(each.uuid)) == NULL) {
            SCOPED(arena_release) arena scratch = {0};
            const char *label = label_of_catalog(&scratch, &each);
            capture *original = capture_of_catalog(&scratch, registry->home, each.uuid);
            TRY(status_wrap(capture_read_sound(original), "%s", label));
            TRY(copy_root(
                label, (transfer){original, capture_of_catalog(&scratch, destination, each.uuid)},
                report));
            inventory_add(inventory, original);
            tree_put(copied, SLICE_OF(each.uuid), each.entry);
        }
    }
    return OK;
}

static status copy_all(site store, site destination, FILE *report) {
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(tree_release) tree copied = {0};
    SCOPED(buffer_release) buffer inventory = {0};
    capture *registry = capture_of_registry(&scratch, store);
    for (int pass = 0; pass < PASSES_MAX; pass++) {
        size_t count = copied.count;
        TRY(capture_read_sound(registry));
        TRY(copy_new_catalogs(registry, destination, &copied, &inventory, report));
        if (copied.count == count) {
            inventory_add(&inventory, registry);
            TRY(inventory_write(destination, buffer_slice(&inventory)));
            return copy_root(REGISTRY_LABEL,
                             (transfer){registry, capture_of_registry(&scratch, destination)},
                             report);
        }
    }
    return FAIL(CONTENDED, "catalogs are being created faster than they can be copied");
}

status recovery_back_up(site store, site destination, FILE *report) {
    SCOPED(arena_release) arena scratch = {0};
    text_list found;
    TRY(layout_check_outside_state(store.url, destination.url));
    TRY(store_list(SITE_ACCESS(destination), destination.url, 1, &scratch, &found));
    REQUIRE(found.count == 0, NOT_EMPTY, "%s is not empty: it holds %s", destination.url,
            found.items[0]);
    TRY(status_wrap(copy_all(store, destination, report), "no backup was made"));
    fprintf(report, "%s is a backup of %s.\nIt holds neither table files nor the sealing key.\n",
            destination.url, store.url);
    return OK;
}
