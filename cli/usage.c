#include "cli/usage.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/service/flags.h"

void usage_exit(const char *command, const char *format, ...) {
    fprintf(stderr, "%s: ", command);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nSee `%s --help`.\n", command);
    exit(EXIT_USAGE);
}

void usage_exit_unknown(const char *command, const char *word, text_list known) {
    const char *nearest = text_nearest(word, known);
    if (nearest != NULL) {
        usage_exit(command, "unknown command `%s`; did you mean `%s`?", word, nearest);
    }
    usage_exit(command, "unknown command `%s`", word);
}
