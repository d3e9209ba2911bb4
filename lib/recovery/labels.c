#include "lib/recovery/labels.h"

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
    return arena_printf(memory, "%s %s", kind, text_join(memory, path, "."));
}

const char *label_of_catalog(arena *memory, const registered_catalog *catalog) {
    return arena_printf(memory, "catalog %s.%s", catalog->metalake->name, catalog->entry->name);
}
