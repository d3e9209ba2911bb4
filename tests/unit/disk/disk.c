#include "tests/unit/disk/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/descriptor.h"
#include "lib/base/sync.h"

typedef struct node node;

typedef struct {
    const char *name;
    const node *target;
} child;

/* A file or a folder, as the disk has it. */
struct node {
    ino_t inode;
    bool is_folder;
    int pin; /* Keeps the inode's number from being reused. */
    buffer bytes;
    buffer dirty; /* 1 for each byte that the next sync will write. */
    child *children;
    size_t child_count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    arena memory;
    const char *home;
    const char *live;
    const node *top;
    node **nodes;
    size_t node_count;
    disk_faults faults;
    bool was_interrupted;
    unsigned failed_kinds;
    size_t failure_count;
} disk;

slice file_get(arena *memory, const char *path) {
    SCOPED(close) int file = open(path, O_RDONLY);
    struct stat info;
    ASSERT(file >= 0 && fstat(file, &info) == 0);
    uint8_t *bytes = ARENA_ARRAY(memory, uint8_t, (size_t)info.st_size);
    ASSERT(read(file, bytes, (size_t)info.st_size) == info.st_size);
    return (slice){bytes, (size_t)info.st_size};
}

void file_put(const char *path, slice bytes) {
    /* A new file, since some file systems flush one that is cut and written again. */
    unlink(path);
    SCOPED(close) int file = open(path, O_WRONLY | O_CREAT, 0666);
    ASSERT(file >= 0 && write(file, bytes.data, bytes.size) == (ssize_t)bytes.size);
}

static void release_node(void *value) {
    node *self = value;
    close(self->pin);
    buffer_release(&self->bytes);
    buffer_release(&self->dirty);
}

/* NULL if another thread has just removed it. */
static node *node_at(const char *path) {
    SCOPED(close) int pin = open(path, O_PATH);
    struct stat info;
    if (pin < 0 || fstat(pin, &info) != 0) {
        return NULL;
    }
    for (size_t i = 0; i < disk.node_count; i++) {
        if (disk.nodes[i]->inode == info.st_ino) {
            return disk.nodes[i];
        }
    }
    node *made = arena_defer(&disk.memory, release_node, ARENA_NEW(&disk.memory, node));
    *made = (node){info.st_ino, S_ISDIR(info.st_mode), .pin = dup(pin)};
    ARENA_PUSH(&disk.memory, disk.nodes, disk.node_count, made);
    return made;
}

static const char *path_of(int descriptor) {
    return arena_printf(&disk.memory, "/proc/self/fd/%d", descriptor);
}

static void resize(buffer *bytes, size_t size) {
    while (bytes->size < size) {
        buffer_append_byte(bytes, 0);
    }
    bytes->size = size;
}

static void sync_file(node *file, const char *path, bool succeeds) {
    slice cached = file_get(&disk.memory, path);
    resize(&file->dirty, cached.size);
    if (succeeds) {
        resize(&file->bytes, cached.size);
    }
    for (size_t i = 0; i < cached.size; i++) {
        if (TAKE(file->dirty.data[i]) && succeeds) {
            file->bytes.data[i] = cached.data[i];
        }
    }
}

DEFINE_SCOPED(DIR, closedir)

static void sync_folder(node *folder, const char *path) {
    SCOPED(closedir) DIR *listing = opendir(path);
    ASSERT(listing != NULL);
    folder->child_count = 0;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        const char *name = arena_text(&disk.memory, entry->d_name);
        if (!text_equal(name, ".") && !text_equal(name, "..")) {
            const node *target = node_at(arena_printf(&disk.memory, "%s/%s", path, name));
            ARENA_PUSH(&disk.memory, folder->children, folder->child_count, (child){name, target});
        }
    }
}

static int fail(disk_call kind, int cause) {
    disk.failed_kinds |= kind;
    disk.failure_count++;
    errno = cause;
    return -1;
}

static bool is_due_to_fail(disk_call kind) {
    disk_faults *faults = &disk.faults;
    if (!(faults->calls & kind) || faults->failing == 0) {
        return false;
    }
    bool is_due = faults->passing == 0;
    *(is_due ? &faults->failing : &faults->passing) -= 1;
    return is_due;
}

/* Nothing is really synced, which keeps the tests quick. */
static int sync_descriptor(disk_call kind, int descriptor) {
    LOCK_SCOPE(&lock);
    const char *path = path_of(descriptor);
    char target_path[PATH_MAX] = {0};
    ASSERT(readlink(path, target_path, sizeof target_path - 1) > 0);
    if (!text_starts_with(target_path, disk.live)) {
        return 0; /* A reader of what a loss of power left. */
    }
    bool fails = is_due_to_fail(kind);
    node *target = node_at(path);
    if (!target->is_folder) {
        sync_file(target, path, !fails);
    } else if (!fails) {
        sync_folder(target, path);
    }
    return fails ? fail(kind, EIO) : 0;
}

#define WRAP(result, name, parameters)                      \
    result real_##name parameters __asm__("__real_" #name); \
    result wrap_##name parameters __asm__("__wrap_" #name); \
    result wrap_##name parameters

WRAP(int, fsync, (int descriptor)) {
    return sync_descriptor(CALL_FSYNC, descriptor);
}

WRAP(int, fdatasync, (int descriptor)) {
    return sync_descriptor(CALL_FDATASYNC, descriptor);
}

WRAP(ssize_t, pwrite, (int descriptor, const void *bytes, size_t size, off_t offset)) {
    LOCK_SCOPE(&lock);
    disk_faults *faults = &disk.faults;
    if (is_due_to_fail(CALL_PWRITE)) {
        return fail(CALL_PWRITE, EIO);
    }
    if (faults->fills && faults->room == 0) {
        return fail(CALL_PWRITE, ENOSPC);
    }
    if (faults->write_bytes_max > 0) {
        disk.was_interrupted = !disk.was_interrupted;
        if (disk.was_interrupted) {
            return fail(CALL_PWRITE, EINTR);
        }
        size = MIN(size, faults->write_bytes_max);
    }
    if (faults->fills) {
        size = MIN(size, faults->room);
        faults->room -= size;
    }
    buffer *dirty = &node_at(path_of(descriptor))->dirty;
    resize(dirty, MAX(dirty->size, (size_t)offset + size));
    memset(dirty->data + offset, 1, size);
    return real_pwrite(descriptor, bytes, size, offset);
}

/* Evicts a whole file: its bytes that are not dirty become those of the disk. */
WRAP(int, posix_fadvise, (int descriptor, off_t offset, off_t size, int advice)) {
    LOCK_SCOPE(&lock);
    ASSERT(offset == 0 && size == 0 && advice == POSIX_FADV_DONTNEED);
    const node *file = node_at(path_of(descriptor));
    SCOPED(close) int cache = open(path_of(descriptor), O_WRONLY);
    struct stat before;
    ASSERT(fstat(cache, &before) == 0 && file->dirty.size == (size_t)before.st_size);
    slice shown = file_get(&disk.memory, path_of(descriptor));
    for (size_t i = 0; i < shown.size; i++) {
        if (!file->dirty.data[i]) {
            ((uint8_t *)shown.data)[i] = i < file->bytes.size ? file->bytes.data[i] : 0;
        }
    }
    ASSERT(write(cache, shown.data, shown.size) == before.st_size);
    return futimens(cache, (struct timespec[]){before.st_atim, before.st_mtim});
}

WRAP(int, ftruncate, (int descriptor, off_t size)) {
    LOCK_SCOPE(&lock);
    return is_due_to_fail(CALL_FTRUNCATE) ? fail(CALL_FTRUNCATE, EIO)
                                          : real_ftruncate(descriptor, size);
}

WRAP(int, renameat, (int from, const char *old_name, int to, const char *new_name)) {
    LOCK_SCOPE(&lock);
    return is_due_to_fail(CALL_RENAMEAT) ? fail(CALL_RENAMEAT, EIO)
                                         : real_renameat(from, old_name, to, new_name);
}

/* A disk whose links may fail lacks this call, as NFS does, so that links are made. */
WRAP(int, renameat2,
     (int from, const char *old_name, int to, const char *new_name, unsigned flags)) {
    LOCK_SCOPE(&lock);
    errno = EINVAL;
    return disk.faults.calls & CALL_LINKAT ? -1
                                           : real_renameat2(from, old_name, to, new_name, flags);
}

WRAP(int, linkat, (int from, const char *old_name, int to, const char *new_name, int flags)) {
    LOCK_SCOPE(&lock);
    return is_due_to_fail(CALL_LINKAT) ? fail(CALL_LINKAT, EIO)
                                       : real_linkat(from, old_name, to, new_name, flags);
}

static int remove_one(const char *path, UNUSED const struct stat *info, UNUSED int type,
                      UNUSED struct FTW *walk) {
    return remove(path);
}

static void remove_all(const char *path) {
    enum { DESCRIPTORS_MAX = 8 };
    ASSERT(nftw(path, remove_one, DESCRIPTORS_MAX, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT);
}

const char *disk_reset(void) {
    LOCK_SCOPE(&lock);
    if (disk.home != NULL) {
        remove_all(disk.home);
    }
    arena_release(&disk.memory);
    memset(&disk, 0, sizeof disk);
    disk.home = arena_defer(&disk.memory, free, realpath(harness_folder(&disk.memory), NULL));
    disk.live = arena_printf(&disk.memory, "%s/live", disk.home);
    ASSERT(mkdir(disk.live, 0777) == 0);
    disk.top = node_at(disk.live);
    return disk.live;
}

void disk_set_faults(disk_faults faults) {
    LOCK_SCOPE(&lock);
    disk.faults = faults;
}

unsigned disk_failed_kinds(void) {
    LOCK_SCOPE(&lock);
    return disk.failed_kinds;
}

size_t disk_failure_count(void) {
    LOCK_SCOPE(&lock);
    return disk.failure_count;
}

static void copy_out(const node *self, const char *path) {
    if (!self->is_folder) {
        file_put(path, buffer_slice(&self->bytes));
        return;
    }
    ASSERT(mkdir(path, 0777) == 0);
    for (size_t i = 0; i < self->child_count; i++) {
        const child *each = &self->children[i];
        if (each->target != NULL) {
            copy_out(each->target, arena_printf(&disk.memory, "%s/%s", path, each->name));
        }
    }
}

const char *disk_after_power_loss(void) {
    LOCK_SCOPE(&lock);
    const char *path = arena_printf(&disk.memory, "%s/left", disk.home);
    remove_all(path);
    copy_out(disk.top, path);
    return path;
}
