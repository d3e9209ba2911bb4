/* The flags that may also come from a GROWLER_ variable or from one file. */
#pragma once

#include "lib/base/base.h"

#define CONFIGURATION_FLAG "config"

typedef struct {
    const char *name; /* The flag's. */
    const char *value;
    const char *origin; /* For an error: the variable, or the file and line. */
    bool is_for_reader; /* In the reader's own section, so the reader must have that flag. */
} setting;

typedef struct {
    setting *items;
    size_t count;
} setting_list;

/* Whether the flag of this name is a setting. */
bool configuration_has(const char *name);

/* Whether the variable gives a setting, or names the file. */
bool configuration_owns_variable(arena *memory, const char *variable);

/* What the file and the environment say to `reader`, such as "growler-vendor" or "growler up".
 * A later item overrides an earlier one. With a NULL `path`, GROWLER_CONFIG may name the file. */
MUST_USE status configuration_read(arena *memory, const char *reader, const char *path,
                                   setting_list *out);
