/* The Iceberg REST catalog that an import reads. Loads are thread-safe, and lists are not.
 *
 * Unless `source_is_lost`, a failure concerns only what was asked for. */
#pragma once

#include "cli/transfer/items.h"
#include "cli/transfer/session.h"

typedef struct source source;

/* `url` is what comes before `/v1`. `warehouse` may be NULL. It lasts as long as the arena. */
MUST_USE status source_open(arena *memory, session *through, const char *url, const char *warehouse,
                            source **out);

/* Whether it has ceased to answer any request, or to take the identity. */
bool source_is_lost(const source *self);
/* Whether it has said that it serves no views. */
bool source_lacks_views(const source *self);

/* Adds what the namespace holds of that kind, from every page. No levels mean the top. */
MUST_USE status source_list(source *self, arena *memory, text_list namespace, item_kind kind,
                            item_list *out);

MUST_USE status source_load_namespace(source *self, arena *memory, text_list namespace,
                                      properties *out);

/* One version of a table or a view. */
typedef struct {
    const char *metadata_location;
    const char *uuid; /* Empty for an early table of format 1. */
    text_list earlier_locations;
} version;

MUST_USE status source_load(source *self, arena *memory, const item *relation, version *out);
