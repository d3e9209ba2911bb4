/* What a command says when it is typed wrongly. */
#pragma once

#include "lib/service/flags.h"

/* As flags_parse_or_exit, with a message that is safe for a terminal. */
text_list usage_parse(arena *memory, const flags_command *command, int argc, char **argv);

/* Prints the message and where to find help, and exits with EXIT_USAGE.
 * `command` is as it is typed: "growler up". */
PRINTF_LIKE(2) _Noreturn void usage_exit(const char *command, const char *format, ...);

/* The same, if `result`, which is that of reading an argument, is a failure. */
void usage_check(const char *command, status result);

/* The same, for a word that is none of the `known` ones. Suggests the nearest. */
_Noreturn void usage_exit_unknown(const char *command, const char *word, text_list known);
