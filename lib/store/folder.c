/* A local folder as a store: an object is a plain file with exactly its bytes.
 *
 * Processes take turns by flock on the file's directory, which a crash releases. A writer holds it
 * from checking the version until the bytes are durable, so nobody reads a write in progress. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/descriptor.h"
#include "lib/base/uuid.h"
#include "lib/store/backend.h"

/* Replacements take turns, so they share one name, and crashes leave at most one file behind. */
#define STAGING_PREFIX ".growler-staging"

static status system_failure(const char *action) {
    int cause = errno;
    bool lasting = cause == EACCES || cause == EPERM || cause == EROFS || cause == ENOTDIR ||
                   cause == EISDIR || cause == ENAMETOOLONG || cause == ELOOP;
    return (status){lasting ? REASON_STORAGE_REFUSED : REASON_STORAGE_UNAVAILABLE,
                    status_message("%s: %s", action, strerror(cause))};
}

#define SYSTEM(succeeded, action)          \
    do {                                   \
        if (!(succeeded)) {                \
            return system_failure(action); \
        }                                  \
    } while (0)

static int open_directory(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static const char *parent_of(arena *memory, const char *path) {
    return dirname(arena_text(memory, path));
}

static const char *name_of(location place) {
    return place.path[0] == '\0' ? "." : strrchr(place.path, '/') + 1;
}

static status make_directory(arena *memory, const char *path) {
    if (access(path, F_OK) == 0) {
        return OK;
    }
    SYSTEM(errno == ENOENT, "finding its folder");
    const char *parent_path = parent_of(memory, path);
    TRY(make_directory(memory, parent_path));
    SYSTEM(mkdir(path, 0777) == 0 || errno == EEXIST, "making its folder");
    SCOPED(close) int parent = open_directory(parent_path);
    if (parent < 0 || fsync(parent) != 0) {
        status cause = system_failure("syncing its folder");
        rmdir(path); /* Or the next attempt would find it, and take it to be durable. */
        return cause;
    }
    return OK;
}

static status read_range(int file, uint8_t *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pread(file, bytes + done, size - done, (off_t)(offset + done)));
        SYSTEM(count >= 0, "reading");
        REQUIRE(count > 0, STORAGE_UNAVAILABLE, "the file shrank while it was being read");
        done += (size_t)count;
    }
    return OK;
}

static status write_range(int file, slice bytes, uint64_t offset) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pwrite(file, bytes.data + done, bytes.size - done, (off_t)(offset + done)));
        SYSTEM(count >= 0, "writing");
        done += (size_t)count;
    }
    return OK;
}

/* After a failed sync, Linux keeps showing bytes that the disk lacks, and later syncs succeed
 * without writing them. Out of the cache, they can't be served as if they were durable. */
static status sync_failure(int file) {
    status cause = system_failure("syncing");
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    return cause;
}

static status write_durably(int file, slice bytes, uint64_t offset) {
    TRY(write_range(file, bytes, offset));
    return fdatasync(file) == 0 ? OK : sync_failure(file);
}

typedef struct {
    uint64_t size;
    object_version version;
} file_facts;

/* Inodes are reused and times are coarse, so the version also covers both ends of the content,
 * where a root has its generation and its latest frame. */
static status inspect(int file, file_facts *out) {
    struct stat info;
    SYSTEM(fstat(file, &info) == 0, "inspecting");
    REQUIRE(S_ISREG(info.st_mode), STORAGE_REFUSED, "it is not a plain file");
    struct {
        int64_t numbers[4];
        uint8_t ends[2][256];
    } seen = {{(int64_t)info.st_ino, info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec},
              {{0}}};
    out->size = (uint64_t)info.st_size;
    size_t end_size = MIN(out->size, sizeof seen.ends[0]);
    TRY(read_range(file, seen.ends[0], end_size, 0));
    TRY(read_range(file, seen.ends[1], end_size, out->size - end_size));
    uint8_t hash[crypto_generichash_BYTES_MIN];
    crypto_generichash(hash, sizeof hash, (const uint8_t *)&seen, sizeof seen, NULL, 0);
    out->version = (object_version){0};
    sodium_bin2hex(out->version.text, sizeof out->version.text, hash, sizeof hash);
    return OK;
}

/* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
static int open_object(int directory, location place, int mode) {
    return openat(directory, name_of(place), mode | O_CLOEXEC | O_NONBLOCK);
}

/* A read-only file system has nothing to sync, and may say so. */
static bool synced(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL || errno == EROFS;
}

static status folder_read(UNUSED const store_access *access, location place, read_request request,
                          arena *memory, read_result *out) {
    out->outcome = READ_MISSING;
    SCOPED(close) int directory = open_directory(parent_of(memory, place.path));
    if (directory < 0) {
        return errno == ENOENT ? OK : system_failure("opening its folder");
    }
    SYSTEM(TEMP_FAILURE_RETRY(flock(directory, LOCK_SH)) == 0, "locking its folder");
    SCOPED(close) int file = open_object(directory, place, O_RDONLY);
    if (file < 0) {
        return errno == ENOENT ? OK : system_failure("opening");
    }
    file_facts facts;
    TRY(inspect(file, &facts));
    if (text_equal(facts.version.text, request.unless_version.text)) {
        out->outcome = READ_UNCHANGED;
        return OK;
    }
    size_t size = facts.size - MIN(request.offset, facts.size);
    REQUIRE(request.bytes_max == 0 || size <= request.bytes_max, LIMIT_EXCEEDED,
            "it is larger than the limit of %zu bytes", request.bytes_max);
    /* Its writer may have died between writing and syncing. */
    TRY(synced(file) ? OK : sync_failure(file));
    SYSTEM(synced(directory), "syncing its folder");
    uint8_t *bytes = ARENA_ARRAY(memory, uint8_t, size + 1);
    TRY(read_range(file, bytes, size, request.offset));
    *out = (read_result){READ_FOUND, facts.version, {bytes, size}};
    return OK;
}

static status stage(int directory, const char *name, slice bytes, object_version *version) {
    SCOPED(close) int file = openat(directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    SYSTEM(file >= 0, "creating");
    TRY(write_durably(file, bytes, 0));
    file_facts facts;
    TRY(inspect(file, &facts));
    *version = facts.version;
    return OK;
}

/* A rename changes the directory once and the file not at all, but some file systems can't make one
 * that spares an existing file. */
static status publish(int directory, const char *staging, const char *name, write_outcome *out) {
    bool named = renameat2(directory, staging, directory, name, RENAME_NOREPLACE) == 0 ||
                 (errno != EEXIST && linkat(directory, staging, directory, name, 0) == 0);
    SYSTEM(named || errno == EEXIST, "linking");
    *out = named ? WRITE_APPLIED : WRITE_REFUSED;
    return OK;
}

/* The functions below keep `result->outcome` true of whatever step they may fail at. */

static status create_file(int directory, const char *staging, location place, slice bytes,
                          write_result *result) {
    write_outcome outcome = WRITE_REFUSED;
    if (faccessat(directory, name_of(place), F_OK, 0) != 0) {
        TRY(stage(directory, staging, bytes, &result->version));
        TRY(publish(directory, staging, name_of(place), &outcome));
    }
    result->outcome = WRITE_UNKNOWN;
    SYSTEM(fsync(directory) == 0, "syncing its folder");
    result->outcome = outcome;
    return OK;
}

static status replace_file(int directory, location place, slice bytes, write_result *result) {
    unlinkat(directory, STAGING_PREFIX, 0);
    status staged = stage(directory, STAGING_PREFIX, bytes, &result->version);
    if (failed(staged)) {
        unlinkat(directory, STAGING_PREFIX, 0);
        return staged;
    }
    SYSTEM(renameat(directory, STAGING_PREFIX, directory, name_of(place)) == 0, "renaming");
    result->outcome = WRITE_UNKNOWN;
    SYSTEM(fsync(directory) == 0, "syncing its folder");
    result->outcome = WRITE_APPLIED;
    return OK;
}

static status append_to_file(int file, write_request request, write_result *result) {
    result->outcome = WRITE_UNKNOWN;
    status written = write_durably(file, request.bytes, request.offset);
    if (failed(written)) {
        if (ftruncate(file, (off_t)request.offset) != 0) {
            /* What can't be taken back is written again, for the next reader to sync. */
            status_release(write_range(file, request.bytes, request.offset));
        } else if (fsync(file) == 0) {
            result->outcome = WRITE_FAILED;
        }
        return written;
    }
    file_facts facts;
    TRY(inspect(file, &facts));
    *result = (write_result){.outcome = WRITE_APPLIED, .version = facts.version};
    return OK;
}

static status change_file(int directory, location place, write_request request,
                          write_result *result) {
    SYSTEM(TEMP_FAILURE_RETRY(flock(directory, LOCK_EX)) == 0, "locking its folder");
    SCOPED(close) int file = open_object(directory, place, O_RDWR);
    SYSTEM(file >= 0 || errno == ENOENT, "opening");
    file_facts facts = {0};
    if (file >= 0) {
        TRY(inspect(file, &facts));
    }
    if (file < 0 || !text_equal(facts.version.text, request.expected.text) ||
        (request.kind == WRITE_APPEND && facts.size != request.offset)) {
        result->outcome = WRITE_REFUSED;
        return OK;
    }
    return request.kind == WRITE_APPEND ? append_to_file(file, request, result)
                                        : replace_file(directory, place, request.bytes, result);
}

static status write_file(location place, write_request request, write_result *result) {
    SCOPED(arena_release) arena scratch = {0};
    const char *folder = parent_of(&scratch, place.path);
    if (request.kind == WRITE_CREATE) {
        TRY(make_directory(&scratch, folder));
    }
    SCOPED(close) int directory = open_directory(folder);
    if (directory < 0 && errno == ENOENT && request.kind != WRITE_CREATE) {
        result->outcome = WRITE_REFUSED;
        return OK;
    }
    SYSTEM(directory >= 0, "opening its folder");
    if (request.kind != WRITE_CREATE) {
        return change_file(directory, place, request, result);
    }
    const char *staging =
        arena_printf(&scratch, STAGING_PREFIX "-%s", uuid_format(uuid_random()).text);
    status created = create_file(directory, staging, place, request.bytes, result);
    unlinkat(directory, staging, 0);
    return created;
}

static write_result folder_write(UNUSED const store_access *access, location place,
                                 write_request request) {
    write_result result = {.outcome = WRITE_FAILED};
    status cause = write_file(place, request, &result);
    result.cause = cause;
    return result;
}

static status folder_remove(UNUSED const store_access *access, location place) {
    SYSTEM(unlink(place.path) == 0 || errno == ENOENT, "unlinking");
    return OK;
}

DEFINE_SCOPED(FTS, fts_close)

static status list_files(location folder, bool staging, size_t count_max, arena *memory,
                         text_list *out) {
    char *tops[] = {arena_printf(memory, "%s/", folder.path), NULL};
    SCOPED(fts_close) FTS *walk = fts_open(tops, FTS_PHYSICAL | FTS_NOCHDIR | FTS_COMFOLLOW, NULL);
    SYSTEM(walk != NULL, "opening");
    for (FTSENT *entry; out->count < count_max && (entry = fts_read(walk)) != NULL;) {
        errno = entry->fts_errno;
        SYSTEM(errno == 0 || errno == ENOENT, entry->fts_path);
        if (entry->fts_info == FTS_F &&
            text_starts_with(entry->fts_name, STAGING_PREFIX) == staging) {
            ARENA_PUSH(memory, out->items, out->count,
                       arena_text(memory, entry->fts_path + strlen(tops[0])));
        }
    }
    return OK;
}

static status folder_list(UNUSED const store_access *access, location folder, size_t count_max,
                          arena *memory, text_list *out) {
    return list_files(folder, false, count_max, memory, out);
}

static status folder_list_staging(location folder, arena *memory, text_list *out) {
    return list_files(folder, true, SIZE_MAX, memory, out);
}

static status folder_make(UNUSED const store_access *access, location folder) {
    SCOPED(arena_release) arena scratch = {0};
    return make_directory(&scratch, folder.path);
}

const store_backend folder_backend = {
    .scheme = "file",
    .traits = {.appends = true, .tears_tail = true},
    .read = folder_read,
    .write = folder_write,
    .remove = folder_remove,
    .list = folder_list,
    .list_staging = folder_list_staging,
    .make_folder = folder_make,
};
