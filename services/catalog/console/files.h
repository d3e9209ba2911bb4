/* The files of page/, which are built into the program. */
#pragma once

#include "lib/base/base.h"

typedef struct {
    const char *name; /* "" for the page itself. */
    const char *content_type;
    slice (*bytes)(void);
} page_file;

/* NULL if there is none. */
const page_file *page_file_named(const char *name);
