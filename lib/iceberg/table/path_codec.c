#include <stdlib.h>

#include "lib/iceberg/table/codec.h"
#include "lib/proto/proto.h"

enum { UUID_LENGTH = sizeof(uuid_text) - 1 };

const char *path_folder(arena *memory, const char *path) {
    const char *slash = strrchr(path, '/');
    return arena_text_from(
        memory, slice_part(slice_of_text(path), 0, slash == NULL ? 0 : (size_t)(slash + 1 - path)));
}

const char *path_spell(arena *memory, path_habit habit, uint32_t number, uuid id) {
    uuid_text text = uuid_format(id);
    if (habit.pattern == PATH_MANIFEST_LIST) {
        return TEXT_CONCAT(memory, habit.folder, "snap-",
                           text_from_int64(memory, habit.snapshot_id), "-",
                           text_from_int64(memory, number), "-", text.text, ".avro");
    }
    if (habit.pattern == PATH_MANIFEST) {
        return TEXT_CONCAT(memory, habit.folder, text.text, "-m", text_from_int64(memory, number),
                           ".avro");
    }
    return arena_printf(memory, "%s%05" PRIu32 "-%s.metadata.json", habit.folder, number,
                        text.text);
}

/* A name means one content. The snapshot's id is random for each attempt at a commit, and the other
 * numbers tell apart the bases that one attempt could be made on. The label is part of the format.
 */
const char *path_of_server_list(arena *memory, const char *folder, const snapshot_numbers *owner) {
    const char *label =
        TEXT_CONCAT(memory, "list ", text_from_int64(memory, owner->id), " ",
                    text_from_int64(memory, owner->parent_id), " ",
                    text_from_int64(memory, owner->sequence_number), " ",
                    text_from_int64(memory, owner->has_first_row ? owner->first_row_id : -1));
    return path_spell(memory, (path_habit){folder, PATH_MANIFEST_LIST, owner->id}, 1,
                      uuid_derive((uuid){0}, slice_of_text(label)));
}

/* What the name's number and UUID would be if it followed the pattern. */
static bool guess_parts(path_habit habit, const char *name, uint32_t *number, uuid *id) {
    const char *id_at = name;
    const char *number_at = name;
    if (habit.pattern == PATH_MANIFEST) {
        number_at = strrchr(name, 'm');
        number_at = number_at == NULL ? NULL : number_at + 1;
    } else if (habit.pattern == PATH_MANIFEST_LIST) {
        /* The search starts after the snapshot id's first character, which may be a minus. */
        number_at = strlen(name) > strlen("snap-0") ? strchr(name + strlen("snap-0"), '-') : NULL;
        number_at = number_at == NULL ? NULL : number_at + 1;
    }
    if (number_at == NULL) {
        return false;
    }
    char *after_number = NULL;
    *number = (uint32_t)strtoul(number_at, &after_number, 10);
    if (habit.pattern != PATH_MANIFEST) {
        id_at = after_number + (*after_number == '-');
    }
    uuid_text text = {0};
    memcpy(text.text, id_at, strnlen(id_at, UUID_LENGTH));
    return uuid_parse(text.text, id);
}

StoredMetadataPath *path_encode(arena *memory, path_habit habit, const char *path) {
    SCOPED(arena_release) arena scratch = {0};
    StoredMetadataPath *stored = PROTO_NEW(memory, StoredMetadataPath);
    const char *folder = path_folder(&scratch, path);
    if (!text_equal(folder, habit.folder)) {
        stored->place_case = STORED_METADATA_PATH__PLACE_FOLDER;
        stored->folder = habit.folder = arena_text(memory, folder);
    }
    const char *name = path + strlen(folder);
    uint32_t number = 0;
    uuid id;
    if (guess_parts(habit, name, &number, &id) &&
        text_equal(path_spell(&scratch, habit, number, id), path)) {
        stored->number = number;
        stored->uuid = proto_bytes(arena_copy(memory, SLICE_OF(id)));
    } else {
        stored->name = arena_text(memory, name);
    }
    return stored;
}

status path_decode(arena *memory, path_habit habit, const StoredMetadataPath *stored,
                   const char **out) {
    REQUIRE(stored != NULL, STORE_DAMAGED, "a path is missing");
    if (stored->place_case == STORED_METADATA_PATH__PLACE_FOLDER) {
        habit.folder = stored->folder;
    }
    if (stored->uuid.len == 0) {
        *out = arena_printf(memory, "%s%s", habit.folder, stored->name);
        return OK;
    }
    uuid id;
    REQUIRE(uuid_from_bytes(slice_of_proto(stored->uuid), &id), STORE_DAMAGED,
            "a path's UUID is not 16 bytes");
    *out = path_spell(memory, habit, stored->number, id);
    return OK;
}
