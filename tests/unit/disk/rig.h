/* A catalog on that disk. Its commit number N creates the namespace N, so a state is a set of bits.
 */
#pragma once

#include "lib/journal/journal.h"
#include "tests/unit/disk/disk.h"

typedef enum { BY_APPENDS, BY_SWAPS, WRITE_MODES } write_mode;

typedef struct {
    arena memory;
    write_mode mode;
    const char *folder;
    const char *root_path;
    journal *log;
    int count;
    uint64_t acknowledged; /* Or shown to a reader. */
    uint64_t in_doubt;
    bool found_damage; /* A commit did, in its own frame. */
} rig;

/* On a new disk. The root is created once the faults let it be. */
rig rig_new(write_mode mode, disk_faults faults);
void rig_release(rig *self);
#define rig_release_at rig_release

/* Another process takes over. */
void rig_restart(rig *self);

/* Whether it was acknowledged. A failure must name the disk's fault. */
bool rig_commit(rig *self);
/* Moves the state to segments, and says whether that worked. */
bool rig_compact(rig *self);

/* The commits that its process, or a new one on a folder, finds. */
MUST_USE status rig_read(rig *self, uint64_t *out);
MUST_USE status read_folder(const char *folder, uint64_t *out);

/* A loss of power now would keep every acknowledged commit, and none that was refused. */
void rig_check_durable(const rig *self);
/* With the faults over: its process serves the right state, and commits again. */
void rig_check_recovery(rig *self);
