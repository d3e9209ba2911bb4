#include "tests/fuzz/mutator.h"

/* The bytes at an input's start that choose a parser and a sample. */
enum { PREFIX_BYTES_MAX = 2 };

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed) {
    SCOPED(arena_release) arena scratch = {0};
    SCOPED(buffer_release) buffer out = {0};
    random_source random = {seed};
    bool keeps_syntax = random_below(&random, 8) > 0;
    for (size_t prefix = 1; keeps_syntax && prefix <= PREFIX_BYTES_MAX && prefix < size; prefix++) {
        slice rest = {data + prefix, size - prefix};
        if ((mutate_json(&scratch, &random, rest, &out) ||
             mutate_protobuf(&scratch, &random, rest, &out)) &&
            out.size > 0 && prefix + out.size <= size_max) {
            memcpy(data + prefix, out.data, out.size);
            return prefix + out.size;
        }
        out.size = 0;
    }
    return LLVMFuzzerMutate(data, size, size_max);
}
