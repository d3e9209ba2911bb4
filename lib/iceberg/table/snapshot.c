#include "lib/iceberg/table/snapshot.h"

#include <stdlib.h>

#include "lib/iceberg/metadata_file.h"
#include "lib/proto/proto.h"

enum { USUAL_JSON_BYTES = 1000 };

const char *const snapshot_members[] = {
    "sequence-number", "snapshot-id", "parent-snapshot-id",
    "timestamp-ms",    "schema-id",   "first-row-id",
    "added-rows",      "summary",     "manifest-list",
    "manifests",       "key-id",      NULL,
};

static void append_if(buffer *out, bool present, const char *name, int64_t number) {
    if (present) {
        json_append_int_member(out, name, number);
    }
}

static void append_numbers(buffer *out, const snapshot_numbers *numbers) {
    append_if(out, numbers->sequence_number != 0, "sequence-number", numbers->sequence_number);
    json_append_int_member(out, "snapshot-id", numbers->id);
    append_if(out, numbers->has_parent, "parent-snapshot-id", numbers->parent_id);
    json_append_int_member(out, "timestamp-ms", numbers->timestamp_ms);
    append_if(out, numbers->has_schema, "schema-id", numbers->schema_id);
    append_if(out, numbers->has_first_row, "first-row-id", numbers->first_row_id);
    append_if(out, numbers->has_added_rows, "added-rows", numbers->added_rows);
}

static void append_extras(buffer *out, const snapshot_draft *draft) {
    static const StoredSnapshotExtras none = STORED_SNAPSHOT_EXTRAS__INIT;
    const StoredSnapshotExtras *extras = draft->extras != NULL ? draft->extras : &none;
    if (text_is_empty(draft->manifest_list)) {
        json_append_key(out, "manifests");
        json_append_texts(out, PROTO_TEXTS(extras, manifests));
    }
    if (!text_is_empty(extras->key_id)) {
        json_append_text_member(out, "key-id", extras->key_id);
    }
    metadata_append_other_members(out, extras->other_json);
}

static void snapshot_destroy(void *block) {
    shared_release(((snapshot *)block)->extras);
}

const snapshot *snapshot_new(const snapshot_draft *draft, uint64_t ordinal) {
    snapshot head = {.numbers = draft->numbers, .ordinal = ordinal};
    SCOPED(buffer_release) buffer json = {0};
    (void)buffer_reserve(&json, USUAL_JSON_BYTES);
    buffer_append_byte(&json, '{');
    append_numbers(&json, &draft->numbers);
    if (draft->summary.count > 0) {
        json_append_key(&json, "summary");
        head.summary_at = (uint32_t)json.size;
        json_append_properties(&json, draft->summary);
    }
    if (!text_is_empty(draft->manifest_list)) {
        json_append_key(&json, "manifest-list");
        head.manifest_list_at = (uint32_t)json.size;
        json_append_text(&json, draft->manifest_list);
    }
    append_extras(&json, draft);
    buffer_append_byte(&json, '}');

    ASSERT(json.size <= UINT32_MAX);
    snapshot *made = shared_new(sizeof head + json.size + 1, snapshot_destroy);
    *made = head;
    made->extras = draft->extras == NULL ? NULL : PROTO_SHARE(draft->extras);
    made->json_size = (uint32_t)json.size;
    memcpy(made->json, json.data, json.size);
    return made;
}

/* Undoes json_append_text in place, and moves `*at` past the closing quote. */
static const char *take_text(char **at) {
    char *start = *at + 1;
    char *from = start + strcspn(start, "\"\\");
    char *to = from;
    while (*from != '"') {
        if (from[0] == '\\' && from[1] == 'u') {
            *to++ = (char)strtol((char[]){from[4], from[5], '\0'}, NULL, 16);
            from += strlen("\\u0000");
        } else {
            from += from[0] == '\\';
            *to++ = *from++;
        }
    }
    *to = '\0';
    *at = from + 1;
    return start;
}

properties snapshot_summary(arena *memory, const snapshot *kept) {
    if (kept == NULL || kept->summary_at == 0) {
        return (properties){0};
    }
    property *items = NULL;
    size_t count = 0;
    for (char *at = arena_text(memory, kept->json + kept->summary_at); *at != '}';) {
        at++; /* The brace, or a comma. */
        const char *key = take_text(&at);
        at++; /* The colon. */
        ARENA_PUSH(memory, items, count, (property){key, take_text(&at)});
    }
    return (properties){items, count};
}

const char *snapshot_manifest_list(arena *memory, const snapshot *kept) {
    if (kept == NULL || kept->manifest_list_at == 0) {
        return "";
    }
    char *at = arena_text(memory, kept->json + kept->manifest_list_at);
    return take_text(&at);
}

snapshot_draft snapshot_open(arena *memory, const snapshot *kept) {
    return (snapshot_draft){kept->numbers, snapshot_summary(memory, kept),
                            snapshot_manifest_list(memory, kept), kept->extras};
}

static snapshot_numbers numbers_of(const ApiSnapshot *given) {
    snapshot_numbers numbers = {
        .id = given->snapshot_id,
        .sequence_number = given->sequence_number,
        .timestamp_ms = given->timestamp_ms,
        .has_parent = given->parent_case != API_SNAPSHOT__PARENT__NOT_SET,
        .has_schema = given->schema_case != API_SNAPSHOT__SCHEMA__NOT_SET,
        .has_first_row = given->first_row_case != API_SNAPSHOT__FIRST_ROW__NOT_SET,
        .has_added_rows = given->rows_case != API_SNAPSHOT__ROWS__NOT_SET,
    };
    numbers.parent_id = numbers.has_parent ? given->parent_snapshot_id : 0;
    numbers.schema_id = numbers.has_schema ? given->schema_id : 0;
    numbers.first_row_id = numbers.has_first_row ? given->first_row_id : 0;
    numbers.added_rows = numbers.has_added_rows ? given->added_rows : 0;
    return numbers;
}

static properties summary_of(arena *memory, const ApiSnapshot *given) {
    properties summary = PROTO_MAP(memory, given, summary);
    const char *operation = given->operation;
    if (text_is_empty(operation) && summary.count > 0) {
        /* What Java assumes of a summary that names no operation. */
        operation = properties_get(summary, "operation");
        operation = text_is_empty(operation) ? "overwrite" : operation;
    }
    return text_is_empty(operation)
               ? summary
               : properties_merge(memory, summary, PROPERTIES(memory, {"operation", operation}));
}

static status extras_of(arena *memory, const ApiSnapshot *given, StoredSnapshotExtras **out) {
    StoredSnapshotExtras *extras = PROTO_NEW(memory, StoredSnapshotExtras);
    extras->key_id = given->key_id;
    if (text_is_empty(given->manifest_list)) {
        PROTO_SET_TEXTS(extras, manifests, PROTO_TEXTS(given, manifests));
    }
    if (!text_is_empty(given->other_json)) {
        json_t *other = NULL;
        TRY(status_wrap(json_parse(memory, slice_of_text(given->other_json), &other),
                        "other_json"));
        TRY(metadata_other_members(memory, other, snapshot_members, &extras->other_json));
    }
    *out = protobuf_c_message_get_packed_size(&extras->base) > 0 ? extras : NULL;
    return OK;
}

status snapshot_from_api(arena *memory, const ApiSnapshot *given, snapshot_draft *out) {
    snapshot_numbers numbers = numbers_of(given);
    REQUIRE(numbers.id != -1, INVALID_ARGUMENT, "Invalid snapshot-id: -1 stands for no snapshot");
    REQUIRE(numbers.sequence_number >= 0, INVALID_ARGUMENT,
            "Invalid sequence-number (cannot be negative): %" PRId64, numbers.sequence_number);
    REQUIRE(numbers.first_row_id >= 0, INVALID_ARGUMENT,
            "Invalid first-row-id (cannot be negative): %" PRId64, numbers.first_row_id);
    REQUIRE(numbers.added_rows >= 0, INVALID_ARGUMENT,
            "Invalid added-rows (cannot be negative): %" PRId64, numbers.added_rows);
    REQUIRE(!numbers.has_first_row || numbers.has_added_rows, INVALID_ARGUMENT,
            "Invalid added-rows (required when first-row-id is set): null");
    *out = (snapshot_draft){numbers, summary_of(memory, given), given->manifest_list, NULL};
    return extras_of(memory, given, &out->extras);
}

static void set_numbers(ApiSnapshot *out, const snapshot_numbers *numbers) {
    out->snapshot_id = numbers->id;
    out->sequence_number = numbers->sequence_number;
    out->timestamp_ms = numbers->timestamp_ms;
    out->parent_snapshot_id = numbers->parent_id;
    out->schema_id = numbers->schema_id;
    out->first_row_id = numbers->first_row_id;
    out->added_rows = numbers->added_rows;
    if (numbers->has_parent) {
        out->parent_case = API_SNAPSHOT__PARENT_PARENT_SNAPSHOT_ID;
    }
    if (numbers->has_schema) {
        out->schema_case = API_SNAPSHOT__SCHEMA_SCHEMA_ID;
    }
    if (numbers->has_first_row) {
        out->first_row_case = API_SNAPSHOT__FIRST_ROW_FIRST_ROW_ID;
    }
    if (numbers->has_added_rows) {
        out->rows_case = API_SNAPSHOT__ROWS_ADDED_ROWS;
    }
}

ApiSnapshot *snapshot_to_api(arena *memory, const snapshot *kept) {
    ApiSnapshot *out = PROTO_NEW(memory, ApiSnapshot);
    set_numbers(out, &kept->numbers);
    out->manifest_list = snapshot_manifest_list(memory, kept);
    properties summary = snapshot_summary(memory, kept);
    const char *operation = properties_get(summary, "operation");
    out->operation = operation == NULL ? "" : operation;
    PROTO_SET_MAP(
        memory, out, summary,
        properties_merge(memory, summary, (properties){&(property){"operation", NULL}, 1}));
    if (kept->extras != NULL) {
        out->key_id = kept->extras->key_id;
        out->other_json = kept->extras->other_json;
        PROTO_SET_TEXTS(out, manifests, PROTO_TEXTS(kept->extras, manifests));
    }
    return out;
}
