#include "lib/iceberg/table/render.h"

#include <stdlib.h>

#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/table/parts.h"
#include "lib/iceberg/table/state.h"

static void append_definition(buffer *out, const void *value) {
    const definition *kept = value;
    buffer_append(out, (slice){kept->json, kept->json_size});
}

static void append_snapshot(buffer *out, const void *value) {
    const snapshot *kept = value;
    buffer_append(out, (slice){(const uint8_t *)kept->json, kept->json_size});
}

/* From format 2 every snapshot states its sequence number, though it was made in format 1. */
static void append_sequenced_snapshot(buffer *out, const void *value) {
    const snapshot *kept = value;
    buffer_append_text(out, kept->numbers.sequence_number == 0 ? "{\"sequence-number\":0," : "{");
    buffer_append(out, slice_from((slice){(const uint8_t *)kept->json, kept->json_size}, 1));
}

static void append_snapshot_log_entry(buffer *out, const void *value) {
    const log_entry *entry = value;
    buffer_append_text(out, "{\"timestamp-ms\":");
    json_append_int(out, entry->timestamp_ms);
    buffer_append_text(out, ",\"snapshot-id\":");
    json_append_int(out, entry->snapshot_id);
    buffer_append_byte(out, '}');
}

static void append_metadata_log_entry(buffer *out, const void *value) {
    const log_entry *entry = value;
    buffer_append_byte(out, '{');
    json_append_int_member(out, "timestamp-ms", entry->timestamp_ms);
    json_append_text_member(out, "metadata-file", entry->file);
    buffer_append_byte(out, '}');
}

static void append_statistics(buffer *out, const void *value) {
    statistics_append_json(out, value);
}

static void append_partition_statistics(buffer *out, const void *value) {
    partition_statistics_append_json(out, value);
}

static void append_key(buffer *out, const void *value) {
    key_append_json(out, value);
}

static void append_array(buffer *out, const char *name, tree values,
                         void (*append)(buffer *, const void *)) {
    json_append_key(out, name);
    buffer_append_byte(out, '[');
    for (tree_cursor at = tree_start(values); tree_next(&at);) {
        json_append_separator(out);
        append(out, at.value);
    }
    buffer_append_byte(out, ']');
}

/* An array being made of the items of an earlier one, and of those that differ. */
typedef struct {
    buffer *out;
    long_array kind;
    void (*append)(buffer *, const void *);
    rendered_item *next;
    const uint8_t *earlier_json;
    const rendered_item *earlier; /* The first that has been neither copied nor passed over. */
    const rendered_item *earlier_end;
} splice;

static void copy_items_before(splice *job, uint64_t ordinal) {
    if (job->earlier == job->earlier_end || job->earlier->ordinal >= ordinal) {
        return;
    }
    size_t start = job->earlier->offset;
    for (; job->earlier < job->earlier_end && job->earlier->ordinal < ordinal; job->earlier++) {
        *job->next++ =
            (rendered_item){job->earlier->ordinal, job->out->size + job->earlier->offset - start};
    }
    buffer_append(job->out, (slice){job->earlier_json + start, job->earlier->offset - start - 1});
    buffer_append_byte(job->out, ',');
}

static void splice_difference(void *context, const void *old_value, const void *new_value) {
    splice *job = context;
    const void *either = new_value != NULL ? new_value : old_value;
    uint64_t ordinal = job->kind == LONG_SNAPSHOTS ? ((const snapshot *)either)->ordinal
                                                   : ((const log_entry *)either)->ordinal;
    copy_items_before(job, ordinal);
    if (old_value != NULL) {
        job->earlier++;
    }
    if (new_value != NULL) {
        *job->next++ = (rendered_item){ordinal, job->out->size};
        job->append(job->out, new_value);
        buffer_append_byte(job->out, ',');
    }
}

/* `values` are by ordinal. */
static void append_long_array(rendition *made, const rendition *earlier, long_array kind,
                              const char *name, tree values,
                              void (*append)(buffer *, const void *)) {
    rendered_item *items = memory_resize(NULL, (values.count + 1) * sizeof *items);
    made->arrays[kind] = (rendered_array){tree_copy(values), items};
    buffer *out = &made->json;
    json_append_key(out, name);
    buffer_append_byte(out, '[');
    splice job = {.out = out, .kind = kind, .append = append, .next = items};
    tree before = {0};
    if (earlier != NULL) {
        before = earlier->arrays[kind].values;
        job.earlier_json = earlier->json.data;
        job.earlier = earlier->arrays[kind].items;
        job.earlier_end = job.earlier + before.count;
    }
    tree_differences(before, values, splice_difference, &job);
    copy_items_before(&job, UINT64_MAX);
    *job.next = (rendered_item){UINT64_MAX, out->size};
    out->size -= values.count > 0; /* The last comma. */
    buffer_append_byte(out, ']');
}

static void append_layout(buffer *out, const table_metadata *table) {
    const definition_set *sets = table->definitions;
    json_append_int_member(out, "last-column-id", table->last_column_id);
    json_append_int_member(out, "last-partition-id", table->last_partition_id);
    if (table->format_version == 1) {
        json_append_key(out, "schema");
        append_definition(out, definitions_current(&sets[DEFINITION_SCHEMA]));
        json_append_key(out, "partition-spec");
        spec_append_json_fields(out, definitions_current(&sets[DEFINITION_SPEC])->spec);
    }
    for (definition_kind kind = 0; kind < DEFINITION_KINDS; kind++) {
        json_append_int_member(out, definition_names_of[kind].current_member,
                               sets[kind].current_id);
        append_array(out, definition_names_of[kind].list_member, sets[kind].by_id,
                     append_definition);
    }
}

static void append_refs(buffer *out, const table_metadata *table) {
    const ApiSnapshotRef *current = table_ref(table, MAIN_BRANCH);
    json_append_key(out, "current-snapshot-id");
    if (current != NULL) {
        json_append_int(out, current->snapshot_id);
    } else {
        buffer_append_text(out, table->format_version >= FORMAT_VERSION_ROW_IDS ? "null" : "-1");
    }
    buffer_append_text(out, ",\"refs\":{");
    for (tree_cursor at = tree_start(table->refs); tree_next(&at);) {
        const ApiSnapshotRef *ref = at.value;
        json_append_key(out, ref->name);
        ref_append_json(out, ref);
    }
    buffer_append_byte(out, '}');
}

static void render(const table_metadata *table, snapshot_choice snapshots, const rendition *earlier,
                   rendition *made) {
    buffer *out = &made->json;
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(tree_release) tree chosen = table_chosen_snapshots(table, snapshots);
    buffer_append_byte(out, '{');
    json_append_int_member(out, "format-version", table->format_version);
    json_append_text_member(out, "table-uuid", uuid_format(table->id).text);
    json_append_text_member(out, "location", table->location);
    if (table->format_version > 1) {
        json_append_int_member(out, "last-sequence-number", table->last_sequence_number);
    }
    json_append_int_member(out, "last-updated-ms", table->last_updated_ms);
    if (table->format_version >= FORMAT_VERSION_ROW_IDS) {
        json_append_int_member(out, "next-row-id", table->next_row_id);
    }
    append_layout(out, table);
    json_append_key(out, "properties");
    json_append_properties(out, table_properties(&scratch, table));
    if (table->encryption_keys.count > 0) {
        append_array(out, "encryption-keys", table->encryption_keys, append_key);
    }
    append_refs(out, table);
    append_long_array(made, earlier, LONG_SNAPSHOTS, "snapshots", chosen,
                      table->format_version == 1 ? append_snapshot : append_sequenced_snapshot);
    append_array(out, "statistics", table->statistics, append_statistics);
    append_array(out, "partition-statistics", table->partition_statistics,
                 append_partition_statistics);
    append_long_array(made, earlier, LONG_SNAPSHOT_LOG, "snapshot-log", table->snapshot_log.entries,
                      append_snapshot_log_entry);
    append_long_array(made, earlier, LONG_METADATA_LOG, "metadata-log", table->metadata_log.entries,
                      append_metadata_log_entry);
    if (table->other_json != NULL) {
        metadata_append_other_members(out, table->other_json);
    }
    buffer_append_byte(out, '}');
}

static void rendition_destroy(void *block) {
    rendition *dying = block;
    buffer_release(&dying->json);
    for (long_array kind = 0; kind < LONG_ARRAYS; kind++) {
        tree_release(&dying->arrays[kind].values);
        free(dying->arrays[kind].items);
    }
}

void table_metadata_render(const table_metadata *table, snapshot_choice snapshots, buffer *out) {
    rendition made = {.json = TAKE(*out)};
    render(table, snapshots, NULL, &made);
    *out = TAKE(made.json);
    rendition_destroy(&made);
}

const rendition *rendition_new(const table_metadata *table, const rendition *earlier, buffer room) {
    const size_t growth_bytes = 2 * KIB; /* More than a usual commit adds. */
    rendition *made = shared_new(sizeof *made, rendition_destroy);
    made->draft_number = table->draft_number;
    made->format_version = table->format_version;
    if (earlier != NULL && earlier->format_version != table->format_version) {
        earlier = NULL;
    }
    buffer *json = &made->json;
    size_t expected = earlier == NULL ? 0 : earlier->json.size + growth_bytes;
    if (room.capacity < expected) {
        buffer_release(&room);
        buffer_reserve(&room, expected + expected / 8);
    }
    *json = room;
    json->size = 0;
    render(table, SNAPSHOTS_ALL, earlier, made);
    if (json->capacity - json->size > json->size / 4) {
        json->capacity = json->size + 1;
        json->data = memory_resize(json->data, json->capacity);
    }
    return made;
}
