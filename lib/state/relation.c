#include "lib/state/relation.h"

#include <stdlib.h>

#include "lib/proto/proto.h"
#include "lib/store/location.h"

static void relation_destroy(void *block) {
    shared_release(((relation *)block)->metadata);
}

const relation *relation_make(arena *memory, const char *metadata_location,
                              const table_metadata *metadata, bool files_deferred) {
    size_t size = strlen(metadata_location) + 1;
    relation *made = shared_new(sizeof *made + size, relation_destroy);
    made->metadata = shared_retain(metadata);
    made->files_deferred = files_deferred;
    memcpy(made->metadata_location, metadata_location, size);
    return arena_hold(memory, made);
}

/* A registered file need not be numbered. Its successor is then number 0. */
static long next_number(const char *previous_file) {
    const char *slash = previous_file == NULL ? NULL : strrchr(previous_file, '/');
    size_t digits = slash == NULL ? 0 : strspn(slash + 1, "0123456789");
    return digits > 0 && digits < 12 && slash[1 + digits] == '-' ? strtol(slash + 1, NULL, 10) + 1
                                                                 : 0;
}

static const char *next_name(arena *memory, const char *previous_file, uuid file_uuid) {
    return arena_printf(memory, "%05ld-%s.metadata.json", next_number(previous_file),
                        uuid_format(file_uuid).text);
}

const char *relation_next_file(arena *memory, const char *own_location, const char *metadata_path,
                               const char *previous_file, uuid file_uuid) {
    const char *folder =
        metadata_path != NULL ? metadata_path : location_join(memory, own_location, "metadata");
    return location_join(memory, folder, next_name(memory, previous_file, file_uuid));
}

static const char *file_beside(arena *memory, const char *previous_file, uuid file_uuid) {
    const char *slash = strrchr(previous_file, '/');
    return arena_printf(memory, "%.*s%s", slash == NULL ? 0 : (int)(slash + 1 - previous_file),
                        previous_file, next_name(memory, previous_file, file_uuid));
}

status relation_file_of(arena *memory, const char *inline_base_file,
                        const StoredRelationVersion *version, const char **out) {
    bool is_delta = version->inline_metadata_case == STORED_RELATION_VERSION__INLINE_METADATA_DELTA;
    REQUIRE(!is_delta || inline_base_file != NULL, STORE_DAMAGED, "a delta has no inline base");
    if (version->file_case == STORED_RELATION_VERSION__FILE_METADATA_LOCATION) {
        *out = version->metadata_location;
        return OK;
    }
    uuid file_uuid;
    REQUIRE(is_delta && version->file_case == STORED_RELATION_VERSION__FILE_FILE_UUID &&
                uuid_from_bytes(slice_of_proto(version->file_uuid), &file_uuid),
            STORE_DAMAGED, "a version names no file");
    *out = file_beside(memory, inline_base_file, file_uuid);
    return OK;
}

status relation_replay(arena *memory, const relation *previous,
                       const StoredRelationVersion *version, const relation **out) {
    bool has_base = previous != NULL && previous->metadata != NULL;
    const table_metadata *metadata = NULL;
    const char *file = NULL;
    TRY(relation_file_of(memory, has_base ? previous->metadata_location : NULL, version, &file));
    if (version->inline_metadata_case == STORED_RELATION_VERSION__INLINE_METADATA_FULL) {
        TRY(table_metadata_restore(memory, version->full, &metadata));
    } else if (version->inline_metadata_case != STORED_RELATION_VERSION__INLINE_METADATA__NOT_SET) {
        REQUIRE(has_base &&
                    version->inline_metadata_case == STORED_RELATION_VERSION__INLINE_METADATA_DELTA,
                STORE_DAMAGED, "a version outside a directory segment refers to a table segment");
        TRY(table_replay(memory, previous->metadata, previous->metadata_location, version->delta,
                         &metadata));
    }
    *out = relation_make(memory, file, metadata, version->files_deferred);
    return OK;
}

StoredRelationVersion *relation_store_delta(arena *memory, const relation *base,
                                            StoredMetadataDelta *delta, const char *file,
                                            uuid file_uuid) {
    StoredRelationVersion *version = PROTO_NEW(memory, StoredRelationVersion);
    if (text_equal(file, file_beside(memory, base->metadata_location, file_uuid))) {
        version->file_case = STORED_RELATION_VERSION__FILE_FILE_UUID;
        version->file_uuid = proto_bytes(arena_copy(memory, SLICE_OF(file_uuid)));
    } else {
        version->file_case = STORED_RELATION_VERSION__FILE_METADATA_LOCATION;
        version->metadata_location = file;
    }
    version->inline_metadata_case = STORED_RELATION_VERSION__INLINE_METADATA_DELTA;
    version->delta = delta;
    return version;
}

StoredRelationVersion *relation_store(arena *memory, const relation *current,
                                      metadata_codec codec) {
    StoredRelationVersion *version = PROTO_NEW(memory, StoredRelationVersion);
    version->file_case = STORED_RELATION_VERSION__FILE_METADATA_LOCATION;
    version->metadata_location = current->metadata_location;
    version->files_deferred = current->files_deferred;
    if (current->metadata != NULL) {
        version->inline_metadata_case = STORED_RELATION_VERSION__INLINE_METADATA_FULL;
        version->full = table_metadata_store(memory, current->metadata, codec);
    }
    return version;
}
