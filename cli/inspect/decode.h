/* Takes a stored object apart into fields, each with its place, however damaged it is. No I/O. */
#pragma once

#include "lib/base/base.h"

/* What bytes are spent on. */
typedef enum {
    USE_FRAMING,
    USE_DIRECTORY,
    USE_METADATA,
    USE_MANIFESTS,
    USE_KEYS,
    USE_BOOKKEEPING,
    USE_UNREADABLE,
    USE_COUNT,
} space_use;

typedef struct {
    const char *key; /* For JSON. */
    const char *title;
} space_use_name;
extern const space_use_name space_use_names[USE_COUNT];

typedef enum {
    VALUE_NONE,
    VALUE_LITERAL, /* A number, true or false. */
    VALUE_WORD,    /* Hex digits, a UUID or an enum's name. */
    VALUE_TEXT,
    VALUE_JSON, /* Inflated from the bytes, and indented. */
} value_kind;

/* Its texts are valid UTF-8, and may be NULL but for the name and the type. */
typedef struct {
    const char *name;
    const char *type;
    size_t ordinal; /* Among the values of a repeated field, from 1. Otherwise 0. */
    size_t depth;
    size_t offset;
    size_t size;
    size_t lead; /* How many of its bytes are a tag and a length. */
    space_use use;
    value_kind kind;
    const char *value;
    bool is_secret;     /* Some or all of its value is withheld. */
    const char *note;   /* What the value stands for. */
    const char *damage; /* What is wrong with it. */
} field;

/* Is given each field before those within it, in the order of the bytes. The field is borrowed. */
typedef struct {
    void (*take)(void *context, const field *next);
    void *context;
} field_sink;

typedef struct {
    size_t offset;
    const char *message;
} damage_site;

enum { DAMAGE_LISTED_MAX = 1000 };

typedef struct {
    const char *kind;      /* "registry", "root", "log segment"... */
    const uint8_t *secret; /* For each byte of the object, whether it is not to be shown. */
    size_t frame_count;
    size_t record_count;
    size_t space[USE_COUNT]; /* They add up to the object's size. */
    size_t damage_count;
    damage_site *damage; /* The first DAMAGE_LISTED_MAX. */
    size_t listed_count;
} findings;

/* Whether anything marks it as ours. Any other file may be one whole secret. */
bool decode_recognizes(slice object);

/* Once inflating and indenting have made `inflated_bytes_max`, compressed parts stay as they are.
 */
findings decode_object(arena *memory, slice object, size_t inflated_bytes_max, field_sink sink);
