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

const char *relation_next_file(arena *memory, const char *own_location, const char *metadata_path,
                               const char *previous_file, uuid file_uuid) {
    const char *folder =
        metadata_path != NULL ? metadata_path : location_join(memory, own_location, "metadata");
    return location_join(memory, folder,
                         arena_printf(memory, "%05ld-%s.metadata.json", next_number(previous_file),
                                      uuid_format(file_uuid).text));
}

status relation_replay(arena *memory, const relation *previous,
                       const StoredRelationVersion *version, const relation **out) {
    const table_metadata *metadata = NULL;
    const char *file = NULL;
    if (version->inline_metadata_case == STORED_RELATION_VERSION__INLINE_METADATA_DELTA) {
        uuid file_uuid;
        REQUIRE(previous != NULL && previous->metadata != NULL &&
                    version->file_case == STORED_RELATION_VERSION__FILE_FILE_UUID &&
                    uuid_from_bytes(slice_of_proto(version->file_uuid), &file_uuid),
                STORE_DAMAGED, "a delta has no inline base, or names no file");
        TRY(table_replay(memory, previous->metadata, previous->metadata_location, version->delta,
                         &metadata));
        file = relation_next_file(memory, table_metadata_location(metadata),
                                  table_metadata_property(metadata, "write.metadata.path"),
                                  previous->metadata_location, file_uuid);
    } else {
        REQUIRE(version->file_case == STORED_RELATION_VERSION__FILE_METADATA_LOCATION,
                STORE_DAMAGED, "a version names no file");
        file = version->metadata_location;
        if (version->inline_metadata_case == STORED_RELATION_VERSION__INLINE_METADATA_FULL) {
            TRY(table_metadata_restore(memory, version->full, &metadata));
        }
    }
    *out = relation_make(memory, file, metadata, version->files_deferred);
    return OK;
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
