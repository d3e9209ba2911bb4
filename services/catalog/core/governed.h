/* Any object by its ObjectName, whether its entry is in the registry or in a catalog's root. */
#pragma once

#include "services/catalog/core/definitions.h"

typedef struct {
    core_request request;
    const ApiObjectName *name;
    open_catalog catalog; /* Its `rights` are always set, and the rest for what is in a catalog. */
    const state *current;
    const StoredEntry *entry; /* For a column, its table. */
    uint32_t column;          /* As in StoredAttached. */
} governed;

/* With `manages`, MANAGE_GRANTS is enough to see it. */
MUST_USE status governed_find(core_request request, const char *metalake, const ApiObjectName *name,
                              bool manages, governed *out);

/* Commits what `edit` makes of a copy of the entry's rules. Those that name something dropped are
 * gone from the copy. */
typedef status (*governed_editor)(const governed *object, const void *context, arena *memory,
                                  StoredGovernance *rules);
MUST_USE status governed_edit(governed *object, governed_editor edit, const void *context);

/* Calls `visit` for each entry with rules that the requester sees, in the whole metalake. */
typedef status (*governed_visitor)(const governed *object, void *context);
MUST_USE status governed_walk(core_request request, const rights *held, bool manages,
                              governed_visitor visit, void *context);

/* Of an object that a walk visits, or of one of its columns. */
MUST_USE status governed_name(const governed *object, uint32_t column_mark, ApiObjectName **out);

/* grants.c */
MUST_USE status collect_grants(core_request request, const rights *held, uint64_t role_id,
                               ApiRole *out);
