/* What a libFuzzer target defines. `tools/test fuzz` runs them.
 *
 * A target uses the unit tests' CHECK macros for what must hold of any input. */
#pragma once

#include "lib/proto/proto.h"
#include "tests/unit/harness.h"

/* Tries one input. `memory` lasts for the call. */
void fuzz_input(arena *memory, slice input);
/* Calls fuzz_seed with sound inputs. Our own code makes them, so they follow the formats. */
void fuzz_make_seeds(arena *memory);

void fuzz_seed(slice input);
/* Both take a text that is written with ' for ". */
slice fuzz_quoted(arena *memory, const char *text);
void fuzz_seed_text(const char *text);

/* A target with several parsers gives each input to the one that its first byte names. */
typedef struct {
    char letter;
    void (*try_input)(arena *memory, slice rest);
} fuzz_parser;

void fuzz_dispatch(arena *memory, slice input, const fuzz_parser *parsers, size_t count);
void fuzz_seed_for(char letter, slice rest);
/* For a parser whose first byte chooses a sample to start from. */
void fuzz_seed_of_sample(char letter, size_t index, slice rest);

/* The input's lines, at least `count` of them, then NULL. Bytes that are not UTF-8 are replaced. */
const char **fuzz_lines(arena *memory, slice input, size_t count);
/* From such lines: a key, its value, a key... */
properties fuzz_pairs(arena *memory, const char *const *lines);

/* Consumes a status. A refusal must have a message that can be sent on, and must not be INTERNAL.
 */
bool accepted(status result);
/* The same, and it must be INVALID_ARGUMENT or LIMIT_EXCEEDED. */
bool accepted_as_argument(status result);
