#include <stdlib.h>
#include <sys/queue.h>

#include "lib/base/sync.h"
#include "lib/iceberg/table/render.h"
#include "lib/iceberg/table/state.h"
#include "lib/iceberg/table_texts.h"

/* So that one table cannot push all the others out. */
enum { LARGEST_TEXTS_THAT_FIT = 4 };

/* A shared block, which changes only under the lock. */
typedef struct slot {
    uuid table;
    const rendition *latest;
    TAILQ_ENTRY(slot) link;
} slot;

struct table_texts {
    size_t bytes_max;
    pthread_mutex_t lock;
    tree slots; /* By table uuid. Tables that share one take turns at its slot. */
    TAILQ_HEAD(, slot) by_use;
    size_t bytes;
    /* Of the text last replaced. A new large block for each commit would fragment the heap. */
    buffer spare;
};

static void slot_destroy(void *block) {
    shared_release(((slot *)block)->latest);
}

table_texts *table_texts_new(size_t bytes_max) {
    table_texts *kept = memory_new(sizeof *kept);
    kept->bytes_max = bytes_max;
    TAILQ_INIT(&kept->by_use);
    return kept;
}

void table_texts_free(table_texts *kept) {
    tree_release(&kept->slots);
    buffer_release(&kept->spare);
    free(kept);
}

static const rendition *recall(table_texts *kept, uuid table) {
    LOCK_SCOPE(&kept->lock);
    slot *found = (slot *)tree_get(kept->slots, SLICE_OF(table));
    if (found == NULL) {
        return NULL;
    }
    TAILQ_REMOVE(&kept->by_use, found, link);
    TAILQ_INSERT_TAIL(&kept->by_use, found, link);
    return shared_retain(found->latest);
}

static void forget(table_texts *kept, uuid table) {
    slot *found = (slot *)tree_get(kept->slots, SLICE_OF(table));
    if (found != NULL) {
        kept->bytes -= found->latest->json.capacity;
        TAILQ_REMOVE(&kept->by_use, found, link);
        tree_remove(&kept->slots, SLICE_OF(table));
    }
}

static void remember(table_texts *kept, uuid table, const rendition *made) {
    LOCK_SCOPE(&kept->lock);
    forget(kept, table);
    if (made->json.capacity > kept->bytes_max / LARGEST_TEXTS_THAT_FIT) {
        return;
    }
    SCOPED(shared_release) slot *added = shared_new(sizeof *added, slot_destroy);
    *added = (slot){.table = table, .latest = shared_retain(made)};
    tree_put(&kept->slots, SLICE_OF(table), added);
    TAILQ_INSERT_TAIL(&kept->by_use, added, link);
    kept->bytes += made->json.capacity;
    while (kept->bytes > kept->bytes_max) {
        forget(kept, TAILQ_FIRST(&kept->by_use)->table);
    }
}

static buffer swap_spare(table_texts *kept, buffer given) {
    LOCK_SCOPE(&kept->lock);
    buffer taken = kept->spare;
    kept->spare = given;
    return taken;
}

slice table_texts_get(table_texts *kept, arena *memory, const table_metadata *table) {
    const rendition *text = recall(kept, table->id);
    if (text == NULL || text->draft_number != table->draft_number) {
        SCOPED(shared_release) const rendition *earlier = text;
        text = rendition_new(table, earlier, swap_spare(kept, (buffer){0}));
        remember(kept, table->id, text);
        if (earlier != NULL && shared_is_unique(earlier)) {
            buffer surplus = swap_spare(kept, TAKE(((rendition *)earlier)->json));
            buffer_release(&surplus);
        }
    }
    arena_hold(memory, text);
    return buffer_slice(&text->json);
}
