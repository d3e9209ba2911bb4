/* What a state knows of a table's or a view's current version without loading it. Thread-safe.
 *
 * Inline metadata may still be in a table segment, with later changes waiting, encoded, to be
 * applied to it. It is put together the first time that it is asked for. */
#pragma once

#include "lib/format/segment.h"
#include "lib/state/relation.h"

/* A shared block. */
typedef struct relation_head {
    uint64_t entry_id;
    const char *metadata_location; /* Different for every version. */
    bool is_inline;
    bool files_deferred;

    const segment *home; /* Holds the version that `waiting` goes on from, if any does. */
    tree waiting;
    _Atomic(const relation *) loaded;
    atomic_bool was_used; /* Someone has asked for `loaded`. */

    /* Heads whose `waiting` have one beginning share the first load of any of them, which is kept
     * in the earliest. Otherwise a busy table's latest head would never be the one loaded. */
    const struct relation_head *earliest; /* NULL in that one. */
    _Atomic(const struct first_load *) first_load;
} relation_head;

/* When a version that stands on its own is decoded. A delta waits if its base is not loaded. */
typedef enum { DECODE_NOW, DECODE_ON_LOAD } decoding_time;

/* These give a reference of the caller's own. `previous` is NULL for a new entry. `known` is NULL,
 * or any head of the entry, which is used again if it will do. */
MUST_USE status head_advance(const relation_head *previous, const StoredRelationVersion *version,
                             decoding_time when, const relation_head **out);
MUST_USE const relation_head *head_of(uint64_t entry_id, const relation *version);
MUST_USE const relation_head *head_at_rest(const StoredRelationVersion *outline,
                                           const segment *home, const relation_head *known);

/* Whether its table segment holds this very version. */
bool head_is_at_rest(const relation_head *head);

/* The version, borrowed from the head, or NULL if it is inline and not loaded. No I/O. */
const relation *head_loaded(const relation_head *head);

/* Gives a head what an older head of the same version has loaded, unless that one has been neither
 * changed nor used since it was put to rest. */
void head_inherit(const relation_head *head, const relation_head *older);

/* These may read its segment, and fail as segment_read does. */

/* The version, borrowed from the head, which keeps it. */
MUST_USE status head_load(const relation_head *head, const segment_store *store,
                          const relation **out);
/* The version, held by the arena alone: for a pass over every table. */
MUST_USE status head_read(arena *memory, const relation_head *head, const segment_store *store,
                          const relation **out);
/* The version as a checkpoint stores it. */
MUST_USE status head_store(arena *memory, const relation_head *head, const segment_store *store,
                           metadata_codec codec, StoredRelationVersion **out);
/* The version as a table segment stores it. `home` is the head's own, or another segment with the
 * same reference, which then keeps the body instead. It may borrow from that. */
MUST_USE status head_pack(arena *memory, const relation_head *head, const segment *home,
                          const segment_store *store, metadata_codec codec, slice *out);

/* The version as a directory segment stores it. It borrows from the head. */
StoredRelationVersion *head_outline(arena *memory, const relation_head *head);
