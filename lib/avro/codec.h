/* The compression of a file's blocks. */
#pragma once

#include "lib/base/base.h"

/* Fills the empty `out`, or fails with LIMIT_EXCEEDED soon after it passes `size_max`. */
typedef status (*avro_codec)(slice block, size_t size_max, buffer *out);

/* By the value of `avro.codec`. */
MUST_USE status avro_codec_find(const char *name, avro_codec *out);
