/* The three forms of `growler inspect`. Each decodes the object, and writes while it does. */
#pragma once

#include <stdio.h>

#include "cli/inspect/decode.h"

#define PRINTED_BYTES_MAX (256 * MIB)
/* A browser holds all of a page's fields at once. */
#define PAGE_BYTES_MAX (16 * MIB)

findings print_as_text(arena *memory, slice object, FILE *out);
findings print_as_json(arena *memory, slice object, FILE *out);
findings print_as_page(arena *memory, slice object, const char *title, FILE *out);

/* The members of the JSON form that follow `fields`. */
void print_append_findings(buffer *json, slice object, const findings *found);
