#include "lib/recovery/table_check.h"

#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/view.h"
#include "lib/proto/proto.h"

static status require_file(const store_access *access, const char *what, const char *url) {
    bool exists = false;
    TRY(store_exists(access, url, &exists));
    REQUIRE(exists, FILE_NOT_FOUND, "the %s of its current snapshot is missing: %s", what, url);
    return OK;
}

/* An inline list's file is written whenever it is needed, so it need not exist. */
static status check_current_snapshot(const store_access *access, const table_metadata *table,
                                     arena *memory) {
    const ApiTableMetadata *shown = table_metadata_describe(memory, table, SNAPSHOTS_REFERENCED);
    if (shown->current_snapshot_case == API_TABLE_METADATA__CURRENT_SNAPSHOT__NOT_SET ||
        table_inline_entries(memory, table, shown->current_snapshot_id, &(manifest_list){0})) {
        return OK;
    }
    for (size_t i = 0; i < shown->n_snapshots; i++) {
        const ApiSnapshot *each = shown->snapshots[i];
        if (each->snapshot_id != shown->current_snapshot_id) {
            continue;
        }
        if (!text_is_empty(each->manifest_list)) {
            TRY(require_file(access, "manifest list", each->manifest_list));
        }
        for (size_t j = 0; j < each->n_manifests; j++) {
            TRY(require_file(access, "manifest", each->manifests[j]));
        }
    }
    return OK;
}

status table_check(const capture *catalog, const StoredEntry *entry, bool checks_files) {
    SCOPED(arena_release) arena scratch = {0};
    const relation *version = NULL;
    TRY(capture_assemble(catalog, entry, &scratch, &version));
    const StoredEntry *own = state_catalog(capture_state(catalog));
    if (!checks_files || version == NULL || own == NULL ||
        entry->kind_case == STORED_ENTRY__KIND_DROPPED_TABLE) {
        return OK;
    }
    uuid_text id = uuid_format(catalog->owner);
    store_access access = {catalog->home.cloud, &CALL_WITHIN_MS(SITE_REQUEST_MS_MAX), id.text,
                           PROTO_MAP(&scratch, own, properties)};
    const table_metadata *table = version->metadata;
    if (table == NULL) {
        const char *url = version->metadata_location;
        slice file;
        TRY(store_read_file(&access, url, METADATA_FILE_BYTES_MAX, &scratch, &file));
        if (entry->kind_case == STORED_ENTRY__KIND_VIEW) {
            return status_wrap(
                view_metadata_parse(&scratch, file, &(const ApiViewMetadata *){NULL}), "%s", url);
        }
        TRY(status_wrap(table_metadata_parse(&scratch, file, &table), "%s", url));
    }
    return check_current_snapshot(&access, table, &scratch);
}
