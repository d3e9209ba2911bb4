/* Command-line flags from a table: `--name value` or `--name=value`, and `--help` and `--version`.
 * One that configuration.c lists takes its value from the environment or a file, unless it is
 * typed.
 *
 *     static int port = 8090;
 *     static const flag flags[] = {
 *         {"port", "PORT", "Where to serve HTTP.", .port = &port},
 *     };
 */
#pragma once

#include "lib/base/base.h"

typedef struct {
    const char *name;        /* Without the dashes. */
    const char *placeholder; /* Stands for the value in the help. NULL for a boolean. */
    const char *help;
    /* Exactly one of these is set. What it points to beforehand is the default, which the help
     * shows unless it is empty, negative or false. */
    const char **text;
    int64_t *integer;
    int *port;          /* 0 to 65535. */
    bool *boolean;      /* `--name`, `--name=true` or `--name=false`. */
    bool required;      /* For a text with no default. */
    bool may_be_empty;  /* For a text. */
    bool is_typed_only; /* Although a setting has its name. */
} flag;

typedef struct {
    const flag *items;
    size_t count;
} flag_list;
#define FLAG_LIST(array) \
    { array, COUNT_OF(array) }

/* A copy of both, in order. */
flag_list flags_join(arena *memory, flag_list first, flag_list second);
/* The words that would give the texts and booleans among these flags the values that they have. */
text_list flags_format(arena *memory, flag_list flags);

typedef struct {
    const char *name; /* As it is typed: "growler up". */
    const char *summary;
    flag_list flags;
    const char *operands; /* For the help: "-- COMMAND...". NULL if the command takes none. */
} flags_command;

typedef struct {
    bool wants_help;
    bool wants_version;
    text_list operands; /* The words that are not flags, and all after `--`. A NULL follows. */
} flags_result;

enum { EXIT_USAGE = 2 };

/* `words` follow the command's name, and texts are borrowed from them. */
MUST_USE status flags_parse(arena *memory, const flags_command *described, text_list words,
                            flags_result *out);
const char *flags_help(arena *memory, const flags_command *described);

/* For main(): skips argv[0] and returns the operands. Exits with 0 after printing the help or the
 * version, and with EXIT_USAGE after printing a usage error. */
text_list flags_parse_or_exit(arena *memory, const flags_command *command, int argc, char **argv);
