/* Avro's binary encoding. A `take` function moves `input` past what it reads. */
#pragma once

#include "lib/base/base.h"

#define AVRO_MAGIC "Obj\x01"

MUST_USE status avro_take_long(slice *input, int64_t *out);
MUST_USE status avro_take_fixed(slice *input, int64_t size, slice *out);
/* Bytes or a string, after their length. */
MUST_USE status avro_take_bytes(slice *input, slice *out);
/* How many items the next block of an array or map holds. 0 ends it. */
MUST_USE status avro_take_item_count(slice *input, int64_t *out);

void avro_put_long(buffer *out, int64_t number);
void avro_put_bytes(buffer *out, slice bytes);
