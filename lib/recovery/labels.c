#include "lib/recovery/labels.h"

#include "lib/naming/naming.h"
#include "lib/state/dropped.h"

const char *label_of_entry(arena *memory, const directory *entries, const StoredEntry *entry) {
    if (entry->kind_case == STORED_ENTRY__KIND_CATALOG) {
        return "the catalog's own entry";
    }
    char *kind = arena_text(
        memory,
        protobuf_c_message_descriptor_get_field(entry->base.descriptor, entry->kind_case)->name);
    for (char *gap; (gap = strchr(kind, '_')) != NULL;) {
        *gap = ' ';
    }
    text_list path = entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE
                         ? dropped_path(memory, entries, entry)
                         : directory_path(memory, entries, entry);
    /* As the command reads a name: `sales:europe.orders`. */
    size_t own = entry->kind_case == STORED_ENTRY__KIND_NAMESPACE       ? 0
                 : entry->kind_case == STORED_ENTRY__KIND_MODEL_VERSION ? 2
                                                                        : 1;
    SCOPED(buffer_release) buffer name = {0};
    for (size_t i = 0; i < path.count; i++) {
        buffer_append_text(&name, i == 0 ? "" : i + own < path.count ? ":" : ".");
        name_append_piece(&name, path.items[i]);
    }
    return arena_printf(memory, "%s %s", kind, arena_text_from(memory, buffer_slice(&name)));
}

const char *label_of_catalog(arena *memory, const registered_catalog *catalog) {
    return arena_printf(memory, "catalog %s.%s", catalog->metalake->name, catalog->entry->name);
}
