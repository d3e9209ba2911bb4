/* A catalog's root and segments in memory, and what must hold of any that can be opened. */
#pragma once

#include "lib/journal/compaction.h"
#include "tests/fuzz/fuzz.h"

enum { NOW_MS = 5000000 };

/* A segment_store. */
typedef struct {
    segment_store store;
    arena *memory;
    const char **names;
    slice *objects;
    size_t count;
} shelf;

shelf *shelf_new(arena *memory);
void shelf_put(shelf *self, const char *name, slice object);
/* Its data is NULL if there is none. */
slice shelf_get(const shelf *self, const char *name);

/* The roots that one catalog had in turn, with every kind of record. The later ones name segments
 * of every kind. The index wraps around. */
typedef struct {
    slice bytes;
    root opened;
    const shelf *segments;
} sample_root;

size_t sample_root_count(void);
const sample_root *sample_root_at(size_t index);

/* An input that is to pass the checksums is a list of bodies, which the target frames. */
typedef struct {
    slice *items;
    size_t count;
} body_list;

/* False if there is not at least one. */
bool bodies_unpack(arena *memory, slice input, body_list *out);
slice bodies_pack(arena *memory, body_list bodies);
/* Appends those of a root's checkpoint and frames. */
void bodies_add_root(arena *memory, slice object, body_list *bodies);

/* Opens the root with a sample's header and these bodies, both whole and as a replica would that
 * has seen the sample before that one. Then uses it. */
void try_bodies(arena *memory, size_t sample_index, body_list bodies, shelf *segments);

/* Consumes a status, which must be success or a refusal of damage. */
bool accepted_from_storage(status result);

/* Prepares, offers and installs a checkpoint. `out` is to be released in any case. */
MUST_USE status compact_root(arena *memory, const root *opened, slice bytes, shelf *segments,
                             compaction_depth depth, root *out, slice *out_bytes);

/* Does all that a catalog does with a root. If every table can be read, a compaction must keep the
 * state as it is. */
void use_root(arena *memory, const root *opened, slice bytes, shelf *segments);
