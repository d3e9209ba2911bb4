/* The files that follow from inline metadata: metadata.json and manifest lists. Any process may
 * write them at any time, because a name means one content. Thread-safe. */
#pragma once

#include "lib/state/state.h"
#include "lib/store/store.h"

/* What this process knows to exist, so that it writes each file at most once. */
typedef struct derived_files derived_files;

MUST_USE derived_files *derived_files_new(void);
void derived_files_free(derived_files *known);

/* A version of a table. `access` names its catalog. */
typedef struct {
    const store_access *access;
    uint64_t entry_id;
    const relation *version;
} derived_source;

/* Whether its files are known to exist, as a pointer's always are. No I/O. */
bool derived_exist(derived_files *known, derived_source source);

/* The serial up to which its inline lists are known to exist, or 0. No I/O. */
uint64_t derived_lists_written_through(derived_files *known, derived_source source);

/* Makes its files exist. */
MUST_USE status derived_ensure(derived_files *known, derived_source source);
/* The same, but for its metadata.json, and with no more than so many requests at once. */
MUST_USE status derived_ensure_lists(derived_files *known, derived_source source, size_t at_once);

/* Records that its files exist. Only for a version that has committed. */
void derived_note(derived_files *known, derived_source source);
void derived_forget(derived_files *known, const store_access *access, uint64_t entry_id);
