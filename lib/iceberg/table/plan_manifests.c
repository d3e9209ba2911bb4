/* `commit_manifests`: the server builds the snapshot, from a change to a branch's manifest list. */
#include <ctype.h>

#include "lib/iceberg/table/planner.h"
#include "lib/proto/proto.h"

/* The snapshot being built. */
typedef struct {
    planner *work;
    const ApiCommitManifests *given;
    const char *branch;
    const snapshot *parent; /* NULL if there is none. */
    snapshot_numbers numbers;
    inline_list *list;
} building;

static bool is_pure_append(const ApiCommitManifests *given) {
    bool is_pure = given->n_removed_paths == 0 && text_equal(given->operation, "append");
    for (size_t i = 0; is_pure && i < given->n_added; i++) {
        const ApiManifestFile *entry = given->added[i];
        is_pure = entry->content != API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES &&
                  entry->existing_files_count == 0 && entry->deleted_files_count == 0;
    }
    return is_pure;
}

static status find_parent(building *next) {
    const table_metadata *table = next->work->table;
    const ApiSnapshotRef *ref = table_ref(table, next->branch);
    REQUIRE(ref == NULL || ref->type != API_REF_TYPE__REF_TYPE_TAG, INVALID_ARGUMENT,
            "Cannot update branch: %s is a tag", next->branch);
    ref = ref != NULL ? ref : table_ref(table, MAIN_BRANCH);
    next->parent = ref == NULL ? NULL : table_snapshot(table, ref->snapshot_id);
    if (is_pure_append(next->given)) {
        return OK;
    }
    if (next->given->parent_case == API_COMMIT_MANIFESTS__PARENT__NOT_SET) {
        REQUIRE(ref == NULL, REQUIREMENT_FAILED,
                "Requirement failed: branch %s is at snapshot %" PRId64
                ", and anything but a pure append must name it as parent_snapshot_id",
                ref->name, ref->snapshot_id);
        return OK;
    }
    int64_t expected = next->given->parent_snapshot_id;
    REQUIRE(ref != NULL, REQUIREMENT_FAILED,
            "Requirement failed: branch or tag %s is missing, expected %" PRId64, next->branch,
            expected);
    REQUIRE(ref->snapshot_id == expected, REQUIREMENT_FAILED,
            "Requirement failed: branch %s has changed: expected id %" PRId64 " != %" PRId64,
            ref->name, expected, ref->snapshot_id);
    return OK;
}

static bool is_encrypted(const table_metadata *table, const snapshot *parent) {
    return table_metadata_property(table, "encryption.key-id") != NULL ||
           table->encryption_keys.count > 0 ||
           (parent != NULL && parent->extras != NULL && !text_is_empty(parent->extras->key_id));
}

static int64_t free_snapshot_id(const planner *work) {
    for (size_t attempt = work->added_snapshots.count;; attempt++) {
        uuid random =
            uuid_derive(work->context->seed,
                        slice_of_text(arena_printf(work->memory, "snapshot %zu", attempt)));
        uint64_t bits = 0;
        for (size_t i = 0; i < sizeof bits; i++) {
            bits = (bits << 8) | (uint64_t)(random.bytes[i] ^ random.bytes[sizeof bits + i]);
        }
        int64_t id = (int64_t)(bits >> 1);
        if (id != 0 && table_snapshot(work->table, id) == NULL) {
            return id;
        }
    }
}

static status pick_numbers(building *next) {
    const table_metadata *table = next->work->table;
    REQUIRE(table->last_sequence_number < INT64_MAX, LIMIT_EXCEEDED,
            "The table has no sequence numbers left");
    bool has_row_ids = table->format_version >= FORMAT_VERSION_ROW_IDS;
    next->numbers = (snapshot_numbers){
        .id = free_snapshot_id(next->work),
        .has_parent = next->parent != NULL,
        .parent_id = next->parent == NULL ? 0 : next->parent->numbers.id,
        .sequence_number = table->format_version == 1 ? 0 : table->last_sequence_number + 1,
        .timestamp_ms = next->work->now_ms,
        .has_schema = true,
        .schema_id = table->definitions[DEFINITION_SCHEMA].current_id,
        .has_first_row = has_row_ids,
        .first_row_id = table->next_row_id,
        .has_added_rows = has_row_ids,
    };
    return OK;
}

static status read_list_file(const planner *work, const char *path, slice *avro) {
    for (size_t i = work->plan->list_file_count; i > 0; i--) {
        if (text_equal(work->plan->list_files[i - 1].path, path)) {
            *avro = work->plan->list_files[i - 1].avro;
            return OK;
        }
    }
    return work->context->read_list(work->context->read_list_context, work->memory, path, avro);
}

static status import_parent(building *next) {
    arena *memory = next->work->memory;
    const char *path = snapshot_manifest_list(memory, next->parent);
    REQUIRE(!text_is_empty(path), INVALID_ARGUMENT,
            "Snapshot %" PRId64
            " has no manifest list to build on: commit once with an Iceberg engine first",
            next->parent->numbers.id);
    slice avro = {0};
    manifest_list entries = {0};
    TRY(read_list_file(next->work, path, &avro));
    TRY(status_wrap(manifest_list_read(memory, avro, &entries), "Cannot read %s", path));
    for (size_t i = 0; i < entries.count; i++) {
        REQUIRE(inline_list_find(next->list, entries.items[i]->manifest_path) == NULL,
                INVALID_ARGUMENT,
                "Cannot build on %s: it lists %s twice. Rewrite the table's manifests first", path,
                entries.items[i]->manifest_path);
        inline_list_put(next->list, entries.items[i]);
    }
    return OK;
}

static status remove_manifests(building *next) {
    for (size_t i = 0; i < next->given->n_removed_paths; i++) {
        const char *path = next->given->removed_paths[i];
        REQUIRE(inline_list_find(next->list, path) != NULL, INVALID_ARGUMENT,
                "Cannot remove manifest %s: it is not in the list of branch %s", path,
                next->branch);
        inline_list_remove(next->list, path);
    }
    return OK;
}

static status check_added(const building *next, const ApiManifestFile *entry) {
    const table_metadata *table = next->work->table;
    const definition *spec =
        definitions_find(&table->definitions[DEFINITION_SPEC], entry->partition_spec_id);
    REQUIRE(spec != NULL, INVALID_ARGUMENT,
            "Invalid manifest %s: the table has no partition spec %d", entry->manifest_path,
            entry->partition_spec_id);
    TRY(manifest_file_validate(entry, table->format_version, spec->spec->n_fields));
    REQUIRE(inline_list_find(next->list, entry->manifest_path) == NULL, INVALID_ARGUMENT,
            "Cannot add manifest %s: it is already in the list of branch %s", entry->manifest_path,
            next->branch);
    return OK;
}

/* Gives copies, spelled as they would be if they were read back from the list's file. */
static status add_manifests(building *next, manifest_list *out) {
    arena *memory = next->work->memory;
    size_t count = next->list->entries.count + next->given->n_added;
    REQUIRE(
        count <= TABLE_LIST_MANIFESTS_MAX ||
            count <= next->list->entries.count + next->given->n_removed_paths,
        LIMIT_EXCEEDED,
        "The manifest list of branch %s would hold %zu manifests, and the limit is %d. Merge its "
        "manifests first, with an engine's rewrite_manifests or a commit that replaces them",
        next->branch, count, TABLE_LIST_MANIFESTS_MAX);
    for (size_t i = 0; i < next->given->n_added; i++) {
        TRY(check_added(next, next->given->added[i]));
        ApiManifestFile *entry = ARENA_NEW(memory, ApiManifestFile);
        *entry = *next->given->added[i];
        if (entry->content == API_MANIFEST_CONTENT__MANIFEST_CONTENT_UNSPECIFIED) {
            entry->content = API_MANIFEST_CONTENT__MANIFEST_CONTENT_DATA;
        }
        if (entry->optional_added_snapshot_id_case ==
            API_MANIFEST_FILE__OPTIONAL_ADDED_SNAPSHOT_ID__NOT_SET) {
            entry->optional_added_snapshot_id_case =
                API_MANIFEST_FILE__OPTIONAL_ADDED_SNAPSHOT_ID_ADDED_SNAPSHOT_ID;
            entry->added_snapshot_id = next->numbers.id;
        }
        inline_list_put(next->list, entry);
        ARENA_PUSH(memory, out->items, out->count, entry);
    }
    return OK;
}

static status inherit(building *next, manifest_list entries) {
    manifest_list_snapshot owner = manifest_list_owner(&next->numbers, next->list->format_version);
    manifest_list filled = {0};
    TRY(manifest_list_inherit(next->work->memory, entries, &owner, &filled,
                              &next->numbers.added_rows));
    ASSERT(filled.count == entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        if (filled.items[i] != entries.items[i]) {
            inline_list_put(next->list, filled.items[i]);
        }
    }
    return OK;
}

static status build_list(building *next, live_counts *before) {
    planner *work = next->work;
    const inline_list *start =
        next->parent == NULL ? NULL : table_list(work->table, next->parent->numbers.id);
    next->list = inline_list_draft(work->memory, start);
    next->list->snapshot_id = next->numbers.id;
    next->list->format_version = work->table->format_version;
    TRY(next->parent != NULL && start == NULL ? import_parent(next) : OK);
    *before = next->list->live;
    TRY(remove_manifests(next));
    /* Entries from a file or from an older format may lack row ids too. They get theirs last, so
     * that new rows are numbered in the caller's order wherever the parent's list was. */
    bool is_complete = start != NULL && start->format_version == work->table->format_version;
    manifest_list carried =
        is_complete ? (manifest_list){0} : inline_list_entries(work->memory, next->list);
    manifest_list heirs = {0};
    TRY(add_manifests(next, &heirs));
    for (size_t i = 0; i < carried.count; i++) {
        ARENA_PUSH(work->memory, heirs.items, heirs.count, carried.items[i]);
    }
    return inherit(next, heirs);
}

static status keep_inline(const building *next) {
    planner *work = next->work;
    const table_metadata *table = work->table;
    next->list->serial = inline_list_next_serial(table->last_list_serial, &next->numbers);
    return EMIT(work, ADD_LIST,
                .add_list =
                    inline_list_encode(work->memory, table, tree_last(table->lists_by_serial),
                                       table->last_list_serial, next->list));
}

static status return_as_file(const building *next, const char *path) {
    planner *work = next->work;
    SCOPED(buffer_release) buffer avro = {0};
    TRY(inline_list_write(next->list, &next->numbers, path, &avro));
    ARENA_PUSH(work->memory, work->plan->list_files, work->plan->list_file_count,
               (table_list_file){path, arena_adopt(work->memory, &avro)});
    return OK;
}

static const char *canonical_operation(arena *memory, const char *given) {
    char *operation = arena_text(memory, text_trim(memory, given));
    for (char *at = operation; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return text_is_empty(operation) ? "append" : operation;
}

status plan_commit_manifests(planner *work, const ApiTableUpdate *update) {
    ApiCommitManifests given = *update->commit_manifests;
    given.operation = canonical_operation(work->memory, given.operation);
    building next = {.work = work,
                     .given = &given,
                     .branch = text_is_empty(given.branch) ? MAIN_BRANCH : given.branch};
    TRY(plan_check_operation(given.operation));
    TRY(find_parent(&next));
    REQUIRE(
        !is_encrypted(work->table, next.parent), INVALID_ARGUMENT,
        "Cannot commit manifests to an encrypted table: its manifest lists must be written by an "
        "engine that holds its keys, and committed with add_snapshot");
    live_counts before = {0};
    TRY(pick_numbers(&next));
    TRY(build_list(&next, &before));

    const char *folder =
        TEXT_CONCAT(work->memory, table_metadata_folder(work->memory, work->table), "/");
    snapshot_draft draft = {
        next.numbers, manifest_summary(work->memory, &given, next.parent, before, next.list->live),
        path_of_server_list(work->memory, folder, &next.numbers), NULL};
    TRY(plan_snapshot(work, &draft));
    ARENA_PUSH(work->memory, work->plan->new_lists.items, work->plan->new_lists.count,
               draft.manifest_list);
    TRY(work->context->inline_lists ? keep_inline(&next)
                                    : return_as_file(&next, draft.manifest_list));
    ApiSnapshotRef moved = table_branch_at(work->table, next.branch, next.numbers.id);
    return plan_ref(work, &moved);
}
