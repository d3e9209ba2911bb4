/* Most changes to the bytes of JSON or protobuf spoil its syntax, which only exercises the library
 * that reads it. These change one value instead. They append the result, or return false and append
 * nothing if the input is not of their kind. */
#pragma once

#include "lib/base/base.h"
#include "tests/unit/random.h"

bool mutate_json(arena *memory, random_source *random, slice input, buffer *out);
bool mutate_protobuf(arena *memory, random_source *random, slice input, buffer *out);

/* libFuzzer's own change to bytes. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max);
