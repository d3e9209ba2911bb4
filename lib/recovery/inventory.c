#include "lib/recovery/inventory.h"

#include "lib/store/layout.h"

void inventory_add(buffer *lines, const capture *copied) {
    buffer_printf(lines, "%s %" PRIu64 "\n", uuid_format(copied->owner).text,
                  capture_state(copied)->position);
}

status inventory_write(site backup, slice lines) {
    SCOPED(arena_release) arena scratch = {0};
    return site_create(backup, layout_backup_inventory(&scratch, backup.url), lines);
}

status inventory_check(const capture *taken) {
    SCOPED(arena_release) arena scratch = {0};
    const char *url = layout_backup_inventory(&scratch, taken->home.url);
    read_result found;
    TRY(store_read(SITE_ACCESS(taken->home), url, (read_request){0}, &scratch, &found));
    if (found.outcome == READ_MISSING) {
        return OK;
    }
    const char *start = arena_printf(&scratch, "%s ", uuid_format(taken->owner).text);
    text_list lines = text_split(&scratch, arena_text_from(&scratch, found.bytes), '\n');
    int64_t position = 0;
    size_t i = 0;
    while (i < lines.count && !text_starts_with(lines.items[i], start)) {
        i++;
    }
    REQUIRE(i < lines.count && text_to_int64(lines.items[i] + strlen(start), &position),
            STORE_DAMAGED, "%s does not list %s", url, taken->url);
    REQUIRE(capture_state(taken)->position >= (uint64_t)position, STORE_DAMAGED,
            "%s is cut short: it ends at position %" PRIu64 ", and was backed up at %" PRId64,
            taken->url, capture_state(taken)->position, position);
    return OK;
}

status inventory_check_absent(site store) {
    SCOPED(arena_release) arena scratch = {0};
    const char *url = layout_backup_inventory(&scratch, store.url);
    bool exists = false;
    TRY(store_exists(SITE_ACCESS(store), url, &exists));
    REQUIRE(!exists, INVALID_ARGUMENT,
            "%s is a backup, which goes first: BACKUP STORE. To use it as a store, delete %s",
            store.url, url);
    return OK;
}
