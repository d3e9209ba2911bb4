#include "cli/usage.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/output.h"

void usage_exit(const char *command, const char *format, ...) {
    char message[4 * KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_note("%s: %s", command, message);
    print_note("See `%s --help`.", command);
    exit(EXIT_USAGE);
}

void usage_check(const char *command, status result) {
    if (failed(result)) {
        usage_exit(command, "%s", result.message);
    }
}

text_list usage_parse(arena *memory, const flags_command *command, int argc, char **argv) {
    flags_result parsed;
    text_list words = {(const char **)argv + 1, (size_t)argc - 1};
    usage_check(command->name, flags_parse(memory, command, words, &parsed));
    return parsed.wants_help || parsed.wants_version
               ? flags_parse_or_exit(memory, command, argc, argv)
               : parsed.operands;
}

void usage_exit_unknown(const char *command, const char *word, text_list known) {
    const char *nearest = text_nearest(word, known);
    if (nearest != NULL) {
        usage_exit(command, "unknown command `%s`; did you mean `%s`?", word, nearest);
    }
    usage_exit(command, "unknown command `%s`", word);
}
