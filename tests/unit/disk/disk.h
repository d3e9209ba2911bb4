/* Stands between the folder store and the system calls that change files. It fails them to order,
 * and keeps account of what a loss of power would leave. Thread-safe.
 *
 * Only what was synced is left: a file's bytes, and apart from them its name in its folder. As on
 * Linux, bytes whose sync failed stay readable until they are evicted, and no later sync writes
 * them. */
#pragma once

#include "tests/unit/harness.h"

typedef enum {
    CALL_PWRITE = 1,
    CALL_FDATASYNC = 2,
    CALL_FSYNC = 4,
    CALL_FTRUNCATE = 8,
    CALL_RENAMEAT = 16,
    CALL_LINKAT = 32,
    CALL_ANY = 63,
} disk_call;

typedef struct {
    /* Of the calls of these kinds, `passing` succeed and then `failing` fail with EIO. */
    unsigned calls;
    size_t passing;
    size_t failing;
    /* If it fills, a write is cut short at the last of `room` bytes, and the next has ENOSPC. */
    bool fills;
    size_t room;
    /* If not 0, a write takes at most so many bytes, and every other one is interrupted. */
    size_t write_bytes_max;
} disk_faults;

/* Starts anew, with no faults, and returns an empty folder. The last one is removed. */
const char *disk_reset(void);
void disk_set_faults(disk_faults faults);
/* The kinds of call that have failed since the reset, and how many calls. */
unsigned disk_failed_kinds(void);
size_t disk_failure_count(void);

/* A folder with what would be left if the power went now. It lasts until the next call. */
const char *disk_after_power_loss(void);

/* These two go around it. */
slice file_get(arena *memory, const char *path);
void file_put(const char *path, slice bytes);
