#pragma once

#include "lib/base/base.h"

typedef struct {
    uint8_t bytes[16];
} uuid;

/* A value, so that `uuid_format(id).text` can be used within one expression. */
typedef struct {
    char text[37];
} uuid_text;

uuid uuid_random(void);
/* The same for the same arguments, and shaped like a random one. */
uuid uuid_derive(uuid seed, slice label);

/* Lower case. */
uuid_text uuid_format(uuid id);
/* The hyphenated form, in either case. */
MUST_USE bool uuid_parse(const char *text, uuid *out);
MUST_USE bool uuid_from_bytes(slice bytes, uuid *out);
bool uuid_equal(uuid left, uuid right);

/* When a version 7 UUID was made. False for other versions. */
MUST_USE bool uuid_time_ms(uuid id, int64_t *out);
