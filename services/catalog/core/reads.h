#pragma once

#include "services/catalog/core/entries.h"

ApiNamespace *namespace_describe(arena *memory, text_list levels, const StoredEntry *entry);

/* As relation_load, on a state that is already in hand. */
MUST_USE status relation_load_from(const open_catalog *catalog, const state *current,
                                   relation_kind kind, const ApiIdentifier *name, reply_needs needs,
                                   loaded_relation *out);
