#pragma once

#include "services/catalog/core/entries.h"

/* For a plain read. */
MUST_USE status open_and_read(core_request request, const char *name, open_catalog *catalog,
                              const state **out);

MUST_USE status member_list(core_request request, const char *catalog, StoredEntry__KindCase kind,
                            text_list levels, page_request page, name_page *out);

ApiNamespace *namespace_describe(arena *memory, text_list levels, const StoredEntry *entry);

/* As relation_load, on a state that is already in hand. */
MUST_USE status relation_load_from(const open_catalog *catalog, const state *current,
                                   relation_kind kind, const ApiIdentifier *name, reply_needs needs,
                                   loaded_relation *out);
