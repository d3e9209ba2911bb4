/* A manifest list's entry, without the values that are usual for a newly appended manifest. */
#include "lib/iceberg/table/codec.h"
#include "lib/proto/proto.h"

#define HAS(message, field) ((message)->optional_##field##_case != 0)
#define SET(message, TYPE, field, FIELD, value)                               \
    ((message)->optional_##field##_case = TYPE##__OPTIONAL_##FIELD##_##FIELD, \
     (message)->field = (value))
#define UNSET(message, field) ((message)->optional_##field##_case = 0)

/* Drops a field that has its usual value, or gives that value to a field that has none. */
#define CONVERT(way, message, TYPE, field, FIELD, usual)              \
    do {                                                              \
        if ((way) == EXPAND && !HAS(message, field)) {                \
            SET(message, TYPE, field, FIELD, usual);                  \
        } else if ((way) == ABRIDGE && (message)->field == (usual)) { \
            UNSET(message, field);                                    \
        }                                                             \
    } while (0)
#define CONVERT_NUMBER(field, FIELD, usual) \
    CONVERT(way, entry, API_MANIFEST_FILE, field, FIELD, usual)

typedef enum { ABRIDGE, EXPAND } direction;

static void convert_partition(direction way, ApiPartitionFieldSummary *field) {
    CONVERT(way, field, API_PARTITION_FIELD_SUMMARY, contains_nan, CONTAINS_NAN, false);
    if (!HAS(field, lower_bound)) {
        return;
    }
    if (way == EXPAND && !HAS(field, upper_bound)) {
        SET(field, API_PARTITION_FIELD_SUMMARY, upper_bound, UPPER_BOUND, field->lower_bound);
    } else if (way == ABRIDGE && slice_equal(slice_of_proto(field->upper_bound),
                                             slice_of_proto(field->lower_bound))) {
        UNSET(field, upper_bound);
    }
}

static void convert_counts(direction way, ApiManifestFile *entry) {
    CONVERT_NUMBER(existing_files_count, EXISTING_FILES_COUNT, 0);
    CONVERT_NUMBER(existing_rows_count, EXISTING_ROWS_COUNT, 0);
    CONVERT_NUMBER(deleted_files_count, DELETED_FILES_COUNT, 0);
    CONVERT_NUMBER(deleted_rows_count, DELETED_ROWS_COUNT, 0);
}

static void convert_inherited(direction way, ApiManifestFile *entry,
                              const snapshot_numbers *owner) {
    CONVERT_NUMBER(added_snapshot_id, ADDED_SNAPSHOT_ID, owner->id);
    CONVERT_NUMBER(sequence_number, SEQUENCE_NUMBER, owner->sequence_number);
    CONVERT_NUMBER(min_sequence_number, MIN_SEQUENCE_NUMBER, owner->sequence_number);
}

static ApiManifestFile *convert(arena *memory, direction way, const ApiManifestFile *given,
                                const snapshot_numbers *owner) {
    ApiManifestFile *entry = proto_copy(memory, &given->base);
    convert_counts(way, entry);
    convert_inherited(way, entry, owner);
    if (entry->content != API_MANIFEST_CONTENT__MANIFEST_CONTENT_DELETES) {
        entry->content = way == EXPAND ? API_MANIFEST_CONTENT__MANIFEST_CONTENT_DATA
                                       : API_MANIFEST_CONTENT__MANIFEST_CONTENT_UNSPECIFIED;
        if (owner->has_first_row) {
            CONVERT_NUMBER(first_row_id, FIRST_ROW_ID, owner->first_row_id);
        }
    }
    for (size_t i = 0; entry->partitions != NULL && i < entry->partitions->n_fields; i++) {
        convert_partition(way, entry->partitions->fields[i]);
    }
    return entry;
}

ApiManifestFile *entry_abridge(arena *memory, const ApiManifestFile *entry,
                               const snapshot_numbers *owner) {
    return convert(memory, ABRIDGE, entry, owner);
}

ApiManifestFile *entry_expand(arena *memory, const ApiManifestFile *entry,
                              const snapshot_numbers *owner) {
    return convert(memory, EXPAND, entry, owner);
}
