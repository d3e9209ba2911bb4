#include "tests/fuzz/objects.h"

#include "tests/fuzz/fuzz.h"

static arena lasting;
static rig *commits;
static size_t commit_count;

/* Every list that is not inline has one manifest. */
static status read_list(UNUSED void *context, arena *memory, UNUSED const char *path, slice *avro) {
    ApiCommitManifests *commit = rig_manifest_update(memory, "s3://b/old.avro")->commit_manifests;
    buffer file = {0};
    CHECK_OK(manifest_list_write((manifest_list){commit->added, commit->n_added},
                                 &(manifest_list_snapshot){.format_version = 1}, (uuid){0}, &file));
    *avro = arena_adopt(memory, &file);
    return OK;
}

static void keep_commit(const rig *commit) {
    ARENA_PUSH(&lasting, commits, commit_count, *commit);
    commits[commit_count - 1].context.read_list = read_list;
}

size_t sample_commit_count(void) {
    if (commit_count == 0) {
        rig_with_long_history(&lasting, keep_commit);
        rig last = rig_of_format(&lasting, 3);
        for (int i = 0; i < 3; i++) {
            rig_append_manifest(&last, arena_printf(&lasting, "s3://b/t/metadata/%d.avro", i));
            keep_commit(&last);
        }
    }
    return commit_count;
}

const rig *sample_commit(size_t index) {
    index %= sample_commit_count();
    return &commits[index];
}

const ApiViewMetadata *sample_view(void) {
    static const ApiViewMetadata *view;
    if (view == NULL) {
        CHECK_OK(view_metadata_parse(&lasting, fuzz_quoted(&lasting, SAMPLE_VIEW), &view));
    }
    return view;
}

void use_table(arena *memory, const table_metadata *table) {
    SCOPED(buffer_release) buffer out = {0};
    table_metadata_render(table, SNAPSHOTS_REFERENCED, &out);
    CHECK_OK(json_parse(memory, slice_of_text(render(memory, table)), &(json_t *){NULL}));
    proto_append(&out, &table_metadata_describe(memory, table, SNAPSHOTS_ALL)->base);
    proto_append(&out, &table_metadata_store(memory, table, CODEC_STRUCTURAL)->base);
    table_metadata_files(memory, table);
    table_metadata_folder(memory, table);
    table_inline_list_set lists = table_inline_lists(memory, table, 0);
    for (size_t i = 0; i < lists.count; i++) {
        accepted(table_render_list(table, lists.items[i].snapshot_id, &out));
    }
}

void check_table(arena *memory, const table_metadata *table) {
    rig self = rig_of_table(memory, table);
    rig_check_every_route(&self);
    check_table_file(memory, table);
}

void check_table_file(arena *memory, const table_metadata *table) {
    use_table(memory, table);
    const char *json = render(memory, table);
    const table_metadata *again = NULL;
    CHECK_OK(table_metadata_parse(memory, slice_of_text(json), &again));
    CHECK_TEXT(render(memory, again), json);
}

static const char *render_view(arena *memory, const ApiViewMetadata *view) {
    buffer out = {0};
    view_metadata_render(view, &out);
    return (const char *)arena_adopt(memory, &out).data;
}

void check_view(arena *memory, const ApiViewMetadata *view) {
    const char *json = render_view(memory, view);
    const ApiViewMetadata *again = NULL;
    CHECK_OK(view_metadata_parse(memory, slice_of_text(json), &again));
    CHECK_TEXT(render_view(memory, again), json);
    ApiViewMetadata *stored = NULL;
    CHECK_OK(PROTO_UNPACK(memory, ApiViewMetadata, PROTO_FROM_STORAGE,
                          proto_pack(memory, &view->base), &stored));
    CHECK_TEXT(render_view(memory, stored), json);
}
