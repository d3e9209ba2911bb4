/* Random values, which favour what an encoder must take care over. */
#pragma once

#include "lib/proto/proto.h"
#include "tests/unit/harness.h"
#include "tests/unit/random.h"

typedef struct {
    arena *memory; /* Lasts for one seed. */
    random_source random;
} generator;

/* A test that runs for each of the seeds from 0 to `count`, and names the one that fails. */
#define PROPERTY(name, count)                \
    static void name##_for(generator *from); \
    TEST(name) {                             \
        for_each_seed(count, name##_for);    \
    }                                        \
    static void name##_for(generator *from)
void for_each_seed(uint64_t count, void (*check)(generator *));

size_t any_below(generator *from, size_t bound);
#define ANY_OF(from, array) ((array)[any_below(from, COUNT_OF(array))])
int64_t any_number(generator *from);
slice any_bytes(generator *from);
/* Valid UTF-8, and at times empty. */
const char *any_text(generator *from);
properties any_properties(generator *from);

/* Sound as protobuf, whatever it means. Its maps are sorted. */
#define ANY_MESSAGE(from, type) ((type *)any_message(from, &type##_descriptor))
void *any_message(generator *from, const ProtobufCMessageDescriptor *descriptor);
