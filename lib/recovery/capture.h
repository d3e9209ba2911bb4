/* One version of a root or of the registry, in memory with every segment that it names, and
 * whatever is wrong with them. Taken while commits, compaction and collection go on. */
#pragma once

#include "lib/journal/root.h"
#include "lib/recovery/site.h"

typedef struct {
    site home;
    const char *url;
    const char *segments_url;
    object_kind kind;
    uuid owner; /* A registry's is learnt. */

    /* These last until the next reading. */
    read_result stored;
    object_header header; /* Zeroed if it can't be read. */
    root opened;          /* As far as its frames are sound. Zeroed if its checkpoint is not. */
    segment_list named;
    text_list faults; /* Each names its object. */
    arena reading;

    segment_store segments; /* Reads what has been fetched, with no I/O. */
    tree fetched;           /* By name. Kept from one reading to the next. */
} capture;

/* Both last as long as the arena, and have read nothing yet. */
capture *capture_of_registry(arena *memory, site home);
capture *capture_of_catalog(arena *memory, site home, uuid catalog);

/* Reads the present version. Damage and absence are faults. It fails only if storage does, or if a
 * newer release wrote the root. */
MUST_USE status capture_read(capture *self);

/* The same, and assembles every table. The first fault is STORE_DAMAGED. */
MUST_USE status capture_read_sound(capture *self);
/* That, for bytes that are yet to be written. */
MUST_USE status capture_try_out(capture *self, slice bytes);

static inline bool capture_is_open(const capture *self) {
    return self->opened.size > 0;
}

static inline const state *capture_state(const capture *self) {
    return &self->opened.contents.state;
}

/* Without a torn tail. */
static inline slice capture_bytes(const capture *self) {
    return slice_part(self->stored.bytes, 0, self->opened.size);
}

/* The version of a table, a view or a dropped table. NULL for another entry. */
MUST_USE status capture_assemble(const capture *self, const StoredEntry *entry, arena *memory,
                                 const relation **out);
