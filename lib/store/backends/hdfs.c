/* HDFS as a place for table files, through WebHDFS. */
#include "lib/base/log.h"
#include "lib/base/uuid.h"
#include "lib/cloud/hdfs/webhdfs.h"
#include "lib/store/backend.h"
#include "lib/store/backends/hdfs_call.h"

/* Hadoop's readers skip names that begin with a dot. */
#define DRAFT_PREFIX ".growler-draft-"

static bool is_missing(const hdfs_call *done) {
    return hdfs_threw(done, "FileNotFoundException");
}

static bool has_type(const json_t *file, const char *type) {
    const char *found = json_string_value(json_member(file, "type"));
    return found != NULL && text_equal(found, type);
}

static status read_bytes(const store_access *access, location place, uint64_t offset, size_t size,
                         arena *memory, read_result *out) {
    hdfs_call open = {
        "GET", place,
        PROPERTIES(memory, {"op", "OPEN"}, {"offset", arena_printf(memory, "%" PRIu64, offset)}),
        .moves_data = true, .answer_bytes_max = size};
    TRY(hdfs_send(access, memory, &open));
    if (is_missing(&open)) {
        *out = (read_result){.outcome = READ_MISSING};
        return OK;
    }
    TRY(hdfs_check(&open));
    out->bytes = open.answer.body;
    /* A data node marks the end by closing the connection, as it also does when it fails. */
    REQUIRE(out->bytes.size == size, STORAGE_UNAVAILABLE, "%s sent %zu bytes of %zu", open.server,
            out->bytes.size, size);
    return OK;
}

static status hdfs_read(const store_access *access, location place, read_request request,
                        arena *memory, read_result *out) {
    hdfs_call stat = {"GET", place, .query = PROPERTIES(memory, {"op", "GETFILESTATUS"})};
    TRY(hdfs_send(access, memory, &stat));
    json_t *file = NULL;
    TRY(is_missing(&stat) ? OK : hdfs_result(memory, &stat, "FileStatus", &file));
    if (!has_type(file, "FILE")) {
        out->outcome = READ_MISSING;
        return OK;
    }
    uint64_t length = (uint64_t)json_integer_value(json_member(file, "length"));
    size_t size = length - MIN(request.offset, length);
    REQUIRE(request.bytes_max == 0 || size <= request.bytes_max, LIMIT_EXCEEDED,
            "it is larger than the limit of %zu bytes", request.bytes_max);
    *out = (read_result){READ_FOUND, .bytes = slice_of_text("")};
    return size == 0 ? OK : read_bytes(access, place, request.offset, size, memory, out);
}

static status hdfs_remove(const store_access *access, location place) {
    SCOPED(arena_release) arena scratch = {0};
    hdfs_call delete = {"DELETE", place,
                        .query = PROPERTIES(&scratch, {"op", "DELETE"}, {"recursive", "false"})};
    TRY(hdfs_send(access, &scratch, &delete));
    return hdfs_check(&delete);
}

static status write_draft(const store_access *access, arena *memory, location draft, slice bytes,
                          bool *may_exist) {
    /* It may overwrite only a copy of itself, after a resend. */
    hdfs_call create = {"PUT", draft, PROPERTIES(memory, {"op", "CREATE"}, {"overwrite", "true"}),
                        .moves_data = true, .body = bytes};
    status sent = hdfs_send(access, memory, &create);
    *may_exist = create.reached_data_node;
    TRY(sent);
    return hdfs_check(&create);
}

static write_result publish(const store_access *access, arena *memory, location draft,
                            location place) {
    /* With an option, even this one, a rename fails rather than move the file into a folder. */
    hdfs_call rename = {"PUT", draft,
                        .query = PROPERTIES(memory, {"op", "RENAME"}, {"destination", place.path},
                                            {"renameoptions", "NONE"})};
    status sent = hdfs_send(access, memory, &rename);
    if (!failed(sent) && hdfs_threw(&rename, "FileAlreadyExistsException")) {
        return (write_result){.outcome = WRITE_REFUSED};
    }
    status cause = failed(sent) ? sent : hdfs_check(&rename);
    return (write_result){failed(cause) ? WRITE_UNKNOWN : WRITE_APPLIED,
                          .cause = status_as(REASON_STORAGE_UNAVAILABLE, cause)};
}

/* A file is visible from its first byte, so it is written under another name and then renamed. */
static write_result hdfs_write(const store_access *access, location place, write_request request) {
    SCOPED(arena_release) arena scratch = {0};
    const char *name = strrchr(place.path, '/');
    if (request.kind != WRITE_CREATE || name == NULL) {
        return (write_result){
            WRITE_FAILED, .cause = FAIL(INVALID_ARGUMENT, "on HDFS, only a new file is written")};
    }
    location draft = place;
    draft.path = arena_printf(&scratch, "%.*s/" DRAFT_PREFIX "%s", (int)(name - place.path),
                              place.path, uuid_format(uuid_random()).text);
    bool may_exist = false;
    write_result result = {
        WRITE_FAILED, .cause = write_draft(access, &scratch, draft, request.bytes, &may_exist)};
    if (!failed(result.cause)) {
        result = publish(access, &scratch, draft, place);
    }
    if (result.outcome != WRITE_APPLIED && may_exist) {
        log_failure("deleting a draft on HDFS", hdfs_remove(access, draft));
    }
    return result;
}

typedef struct {
    const store_access *access;
    arena *memory;
    size_t count_max;
    text_list *files;
    text_list folders; /* Each is "" or ends in a slash. */
} walk;

/* `after` says where the page starts, and is left at the next one or NULL. */
static status list_page(walk *tree, location root, const char *folder, const char **after) {
    SCOPED(arena_release) arena scratch = {0};
    location place = root;
    place.path = arena_printf(&scratch, "%s/%s", root.path, folder);
    properties query = PROPERTIES(&scratch, {"op", "LISTSTATUS_BATCH"}, {"startafter", *after});
    hdfs_call list = {"GET", place, .query = properties_without_nulls(&scratch, query)};
    TRY(hdfs_send(tree->access, &scratch, &list));
    json_t *page = NULL;
    TRY(is_missing(&list) ? OK : hdfs_result(&scratch, &list, "DirectoryListing", &page));
    const json_t *entries =
        json_member(json_member(json_member(page, "partialListing"), "FileStatuses"), "FileStatus");
    const char *name = NULL;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        name = json_string_value(json_member(entry, "pathSuffix"));
        /* A file lists as itself, with no name. */
        if (text_is_empty(name) || text_starts_with(name, DRAFT_PREFIX)) {
            continue;
        }
        if (has_type(entry, "DIRECTORY")) {
            ARENA_PUSH(tree->memory, tree->folders.items, tree->folders.count,
                       arena_printf(tree->memory, "%s%s/", folder, name));
        } else if (tree->files->count < tree->count_max) {
            ARENA_PUSH(tree->memory, tree->files->items, tree->files->count,
                       arena_printf(tree->memory, "%s%s", folder, name));
        }
    }
    bool more = name != NULL && json_integer_value(json_member(page, "remainingEntries")) > 0;
    *after = more ? arena_text(tree->memory, name) : NULL;
    return OK;
}

static status hdfs_list(const store_access *access, location root, size_t count_max, arena *memory,
                        text_list *out) {
    walk tree = {access, memory, count_max, .files = out};
    ARENA_PUSH(memory, tree.folders.items, tree.folders.count, "");
    const char *after = NULL;
    for (size_t i = 0; i < tree.folders.count && out->count < count_max; i += after == NULL) {
        TRY(list_page(&tree, root, tree.folders.items[i], &after));
    }
    return OK;
}

const store_backend hdfs_backend = {
    .scheme = "hdfs",
    .unfit_for_state = HDFS_UNFIT_FOR_STATE,
    .read = hdfs_read,
    .write = hdfs_write,
    .remove = hdfs_remove,
    .list = hdfs_list,
};
