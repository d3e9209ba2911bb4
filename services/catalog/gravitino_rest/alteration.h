/* The body of a PUT: `{"updates": [{"@type": ...}]}`. Of two updates to one thing, the later wins.
 */
#pragma once

#include "services/catalog/gravitino_rest/exchange.h"

/* Every object can have its comment and its properties changed. */
typedef unsigned alterable;
enum { ALTERS_DESCRIPTION = 0, ALTERS_NAME = 1, ALTERS_VERSION = 2, ALTERS_CONTENT = 4 };

typedef struct {
    const char *new_name; /* "" keeps it. */
    const char *comment;  /* NULL keeps it. */
    ApiPropertyChanges *properties;
    ApiPropertyChanges *uris;
    text_list added_aliases;
    text_list removed_aliases;
    const json_t *content_update; /* A policy's, or NULL. */
} alteration;

MUST_USE status read_alteration(const gravitino *self, alterable also, alteration *out);

/* Fills `properties` and the oneof `new_comment` of a message whose enumerators begin with TYPE. */
#define SET_DESCRIPTION(message, TYPE, wanted)                         \
    do {                                                               \
        (message)->properties = (wanted).properties;                   \
        if ((wanted).comment != NULL) {                                \
            (message)->new_comment_case = TYPE##__NEW_COMMENT_COMMENT; \
            (message)->comment = (wanted).comment;                     \
        }                                                              \
    } while (0)

/* For the fileset or the model that the path names. */
MUST_USE status read_asset_update(const gravitino *self, ApiUpdateAsset **out);
