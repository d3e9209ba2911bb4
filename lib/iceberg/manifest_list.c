/* What an entry must hold, and what it inherits from its snapshot. */
#include "lib/iceberg/manifest_list.h"

/* How Iceberg's libraries mark a sequence number that the commit will assign. */
enum { UNASSIGNED = -1 };

#define HAS(entry, field) ((entry)->optional_##field##_case != 0)
#define SET(entry, field, FIELD, value)                                                \
    ((entry)->optional_##field##_case = API_MANIFEST_FILE__OPTIONAL_##FIELD##_##FIELD, \
     (entry)->field = (value))
#define NUMBER(entry, field) ((named_number){#field, HAS(entry, field), (entry)->field})

typedef struct {
    const char *name;
    bool present;
    int64_t value;
} named_number;

static bool is_assigned(named_number sequence_number) {
    return sequence_number.present && sequence_number.value != UNASSIGNED;
}

static bool holds_deletes(const ApiManifestFile *entry) {
    return entry->content == API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES;
}

static status check_not_negative(named_number number) {
    REQUIRE(!number.present || number.value >= 0, INVALID_ARGUMENT, "%s is negative", number.name);
    return OK;
}

static status check_counts(const ApiManifestFile *entry, int32_t format_version) {
    const named_number counts[] = {
        NUMBER(entry, added_files_count),   NUMBER(entry, existing_files_count),
        NUMBER(entry, deleted_files_count), NUMBER(entry, added_rows_count),
        NUMBER(entry, existing_rows_count), NUMBER(entry, deleted_rows_count),
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        REQUIRE(counts[i].present || format_version < 2, INVALID_ARGUMENT,
                "%s is required in table format %d", counts[i].name, format_version);
        TRY(check_not_negative(counts[i]));
    }
    return OK;
}

static status check_sequence_numbers(const ApiManifestFile *entry) {
    named_number own = NUMBER(entry, sequence_number);
    named_number least = NUMBER(entry, min_sequence_number);
    if (is_assigned(own)) {
        TRY(check_not_negative(own));
        REQUIRE(HAS(entry, added_snapshot_id), INVALID_ARGUMENT,
                "added_snapshot_id is required with sequence_number");
    }
    return is_assigned(least) ? check_not_negative(least) : OK;
}

/* What a list's file needs of every entry, a client's or one carried over from a parent. */
static status check_writable(const ApiManifestFile *entry, int32_t format_version) {
    REQUIRE(!holds_deletes(entry) || format_version >= 2, INVALID_ARGUMENT,
            "content: delete manifests need table format 2");
    TRY(check_sequence_numbers(entry));
    return check_counts(entry, format_version);
}

static status check_client_entry(const ApiManifestFile *entry, int32_t format_version,
                                 size_t partition_field_count) {
    REQUIRE(!text_has_control(entry->manifest_path), INVALID_ARGUMENT,
            "manifest_path holds a control character");
    REQUIRE(entry->manifest_length > 0, INVALID_ARGUMENT, "manifest_length must be positive");
    REQUIRE(entry->partition_spec_id >= 0, INVALID_ARGUMENT, "partition_spec_id is negative");
    REQUIRE(protobuf_c_enum_descriptor_get_value(&api_manifest_content__descriptor,
                                                 (int)entry->content) != NULL,
            INVALID_ARGUMENT, "content is neither data nor deletes");
    REQUIRE(entry->partitions == NULL || entry->partitions->n_fields == partition_field_count,
            INVALID_ARGUMENT, "partitions summarises %zu fields, but spec %d has %zu",
            entry->partitions->n_fields, entry->partition_spec_id, partition_field_count);
    REQUIRE(!HAS(entry, first_row_id) || (format_version >= 3 && !holds_deletes(entry)),
            INVALID_ARGUMENT, "first_row_id is only for data manifests in table format 3");
    TRY(check_not_negative(NUMBER(entry, first_row_id)));
    return check_writable(entry, format_version);
}

status manifest_file_validate(const ApiManifestFile *entry, int32_t format_version,
                              size_t partition_field_count) {
    REQUIRE(!text_is_empty(entry->manifest_path), INVALID_ARGUMENT,
            "Invalid manifest: manifest_path is empty");
    return status_wrap(check_client_entry(entry, format_version, partition_field_count),
                       "Invalid manifest %s", entry->manifest_path);
}

static status inherit_from_commit(ApiManifestFile *entry, const manifest_list_snapshot *snapshot) {
    if (!HAS(entry, added_snapshot_id)) {
        SET(entry, added_snapshot_id, ADDED_SNAPSHOT_ID, snapshot->snapshot_id);
    }
    if (!is_assigned(NUMBER(entry, sequence_number))) {
        /* Otherwise an old manifest's files would pass for new, and escape their deletes. */
        REQUIRE(entry->added_snapshot_id == snapshot->snapshot_id || snapshot->format_version < 2,
                INVALID_ARGUMENT, "it has no sequence_number, but another snapshot added it");
        SET(entry, sequence_number, SEQUENCE_NUMBER, snapshot->sequence_number);
    }
    if (!is_assigned(NUMBER(entry, min_sequence_number))) {
        SET(entry, min_sequence_number, MIN_SEQUENCE_NUMBER, entry->sequence_number);
    }
    REQUIRE(MAX(entry->sequence_number, entry->min_sequence_number) <= snapshot->sequence_number,
            INVALID_ARGUMENT, "its sequence numbers are ahead of the snapshot's, %" PRId64,
            snapshot->sequence_number);
    return OK;
}

static status inherit_row_ids(ApiManifestFile *entry, int64_t *next_row_id) {
    SET(entry, first_row_id, FIRST_ROW_ID, *next_row_id);
    REQUIRE(!__builtin_add_overflow(*next_row_id, entry->added_rows_count, next_row_id) &&
                !__builtin_add_overflow(*next_row_id, entry->existing_rows_count, next_row_id),
            INVALID_ARGUMENT, "its rows take the table's row ids past 64 bits");
    return OK;
}

static status inherit(arena *memory, const manifest_list_snapshot *snapshot, int64_t *next_row_id,
                      ApiManifestFile **entry) {
    ApiManifestFile filled = **entry;
    TRY(check_writable(&filled, snapshot->format_version));
    bool lacks_commit = !is_assigned(NUMBER(&filled, sequence_number)) ||
                        !is_assigned(NUMBER(&filled, min_sequence_number));
    bool lacks_row_ids =
        snapshot->format_version >= 3 && !holds_deletes(&filled) && !HAS(&filled, first_row_id);
    TRY(inherit_from_commit(&filled, snapshot));
    if (lacks_row_ids) {
        TRY(inherit_row_ids(&filled, next_row_id));
    }
    if (lacks_commit || lacks_row_ids) {
        *entry = ARENA_NEW(memory, ApiManifestFile);
        **entry = filled;
    }
    return OK;
}

status manifest_list_inherit(arena *memory, manifest_list entries,
                             const manifest_list_snapshot *snapshot, manifest_list *out,
                             int64_t *added_rows) {
    REQUIRE(snapshot->first_row_id >= 0, INVALID_ARGUMENT, "The first row id is negative");
    ApiManifestFile **items = ARENA_ARRAY(memory, ApiManifestFile *, entries.count);
    int64_t next_row_id = snapshot->first_row_id;
    for (size_t i = 0; i < entries.count; i++) {
        items[i] = entries.items[i];
        TRY(status_wrap(inherit(memory, snapshot, &next_row_id, &items[i]), "Invalid manifest %s",
                        entries.items[i]->manifest_path));
    }
    *out = (manifest_list){items, entries.count};
    *added_rows = next_row_id - snapshot->first_row_id;
    return OK;
}
