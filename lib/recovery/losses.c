#include "lib/recovery/losses.h"

#include "lib/proto/proto.h"
#include "lib/recovery/labels.h"

static bool is_same(const state *present, const state *saved, const StoredEntry *entry) {
    const relation_head *now = state_head(present, entry->id);
    const relation_head *then = state_head(saved, entry->id);
    return proto_equal(&entry->base, &directory_get(&saved->entries, entry->id)->base) &&
           (now == NULL || text_equal(now->metadata_location, then->metadata_location));
}

static void add(arena *memory, text_list *lines, const state *holder, const StoredEntry *entry,
                const char *fate) {
    ARENA_PUSH(
        memory, lines->items, lines->count,
        arena_printf(memory, "%s %s", label_of_entry(memory, &holder->entries, entry), fate));
}

/* Whether the backup's root is the present one, with any number of frames added. */
static bool is_continued(const root *present, const capture *saved) {
    uint64_t checksum = saved->opened.header_checksum;
    size_t offset = saved->opened.checkpoint_end;
    while (checksum != present->checksum && offset < saved->opened.size) {
        framed frame = frame_reread(slice_from(capture_bytes(saved), offset));
        offset += frame.size;
        checksum = frame.checksum;
    }
    return checksum == present->checksum;
}

text_list losses_between(arena *memory, const root *present, const capture *saved) {
    text_list lines = {0};
    if (present->size == 0 ||
        present->contents.ledger.history == saved->opened.contents.ledger.history ||
        is_continued(present, saved)) {
        return lines;
    }
    const state *now = &present->contents.state;
    const state *then = capture_state(saved);
    for (tree_cursor at = tree_start(now->entries.by_id); tree_next(&at);) {
        if (tree_get(then->entries.by_id, at.key) == NULL) {
            add(memory, &lines, now, at.value, "is not in the backup");
        } else if (!is_same(now, then, at.value)) {
            add(memory, &lines, now, at.value, "goes back to the backup's version");
        }
    }
    for (tree_cursor at = tree_start(then->entries.by_id); tree_next(&at);) {
        if (tree_get(now->entries.by_id, at.key) == NULL) {
            add(memory, &lines, then, at.value, "comes back");
        }
    }
    return lines;
}
