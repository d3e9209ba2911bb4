/* Objects and privileges as people write them, which is as Gravitino does. */
#pragma once

#include "lib/base/base.h"
#include "protos/growler/v1/governance_objects.pb-c.h"

/* Joins the levels of a nested schema's name. */
#define SCHEMA_SEPARATOR ":"

/* Such as "schema". A word is read in any case, and an unknown one is UNSPECIFIED. */
const char *object_type_word(ApiObjectType type);
ApiObjectType object_type_named(const char *word);

/* A full name is `CATALOG.SCHEMA.NAME.COLUMN`, as far as its type goes. A definition's is its name,
 * and a metalake's must be `metalake`. */
MUST_USE status object_name_parse(arena *memory, const char *metalake, const char *type,
                                  const char *full_name, ApiObjectName **out);
const char *object_full_name(arena *memory, const char *metalake, const ApiObjectName *name);

/* One piece of a name as the command reads it, which is quoted as in SQL if it must be. */
void name_append_piece(buffer *out, const char *piece);

/* Such as "SELECT_TABLE". NULL for a number that is none. */
const char *privilege_name(ApiPrivilege privilege);
MUST_USE status privilege_parse(arena *memory, const char *name, ApiPrivilege *out);
