#include "lib/service/flags.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/service/configuration.h"
#include "lib/service/version.h"

enum { PORT_MAX = 65535 };

static const flag built_in_flags[] = {
    {.name = "help", .help = "Print this help."},
    {.name = "version", .help = "Print the version."},
};

static bool is_setting(const flag *option) {
    return !option->is_typed_only && configuration_has(option->name);
}

/* With the flag that names the file, if any of the command's flags is a setting. */
static flags_command with_settings_file(arena *memory, const flags_command *command,
                                        const char **path) {
    const flag file[] = {{CONFIGURATION_FLAG, "FILE",
                          "Settings as `name = value` lines. GROWLER_NAME overrides one.",
                          .text = path}};
    flags_command whole = *command;
    for (size_t i = 0; i < command->flags.count; i++) {
        if (is_setting(&command->flags.items[i])) {
            whole.flags = flags_join(memory, command->flags, (flag_list)FLAG_LIST(file));
            break;
        }
    }
    return whole;
}

/* The command's own flags, then the built-in ones. NULL past the last. */
static const flag *flag_at(const flags_command *command, size_t index) {
    if (index < command->flags.count) {
        return &command->flags.items[index];
    }
    index -= command->flags.count;
    return index < COUNT_OF(built_in_flags) ? &built_in_flags[index] : NULL;
}

static status find_flag(arena *memory, const flags_command *command, const char *typed,
                        const flag **out) {
    text_list names = {0};
    for (size_t i = 0; (*out = flag_at(command, i)) != NULL; i++) {
        if (text_starts_with(typed, "--") && text_equal(typed + 2, (*out)->name)) {
            REQUIRE(i < command->flags.count, INVALID_ARGUMENT, "%s takes no value", typed);
            return OK;
        }
        ARENA_PUSH(memory, names.items, names.count, (*out)->name);
    }
    const char *nearest = text_nearest(typed + strspn(typed, "-"), names);
    REQUIRE(nearest != NULL, INVALID_ARGUMENT, "unknown flag %s", typed);
    return FAIL(INVALID_ARGUMENT, "unknown flag %s; did you mean --%s?", typed, nearest);
}

/* No shell expands the `~` of a setting or of `--store=~/lake`. */
static const char *with_home(arena *memory, const flag *option, const char *value) {
    bool is_path = text_starts_with(option->placeholder, "FILE") ||
                   text_starts_with(option->placeholder, "DIR");
    const char *home = getenv("HOME");
    return is_path && text_starts_with(value, "~/") && !text_is_empty(home)
               ? TEXT_CONCAT(memory, home, value + 1)
               : value;
}

static status assign(arena *memory, const flag *option, const char *value) {
    REQUIRE(value != NULL && (value[0] != '\0' || option->may_be_empty), INVALID_ARGUMENT,
            "--%s needs a value", option->name);
    if (option->text != NULL) {
        *option->text = with_home(memory, option, value);
    } else if (option->boolean != NULL) {
        REQUIRE(text_to_bool(value, option->boolean), INVALID_ARGUMENT,
                "--%s must be true or false, not `%s`", option->name, value);
    } else if (option->integer != NULL) {
        REQUIRE(text_to_int64(value, option->integer), INVALID_ARGUMENT,
                "--%s must be a whole number, not `%s`", option->name, value);
    } else {
        int64_t port = 0;
        REQUIRE(text_to_int64(value, &port) && port >= 0 && port <= PORT_MAX, INVALID_ARGUMENT,
                "--%s must be a port from 0 to %d, not `%s`", option->name, PORT_MAX, value);
        *option->port = (int)port;
    }
    return OK;
}

/* Reads the flag at `*index`, and moves past its value if that is a word of its own. */
static status parse_flag(arena *memory, const flags_command *command, text_list words,
                         size_t *index, bool *were_typed) {
    const char *word = words.items[*index];
    size_t name_size = strcspn(word, "=");
    const char *typed = arena_text_from(memory, slice_part(slice_of_text(word), 0, name_size));
    const flag *option = NULL;
    TRY(find_flag(memory, command, typed, &option));
    were_typed[option - command->flags.items] = true;
    if (word[name_size] == '=') {
        return assign(memory, option, word + name_size + 1);
    }
    if (option->boolean != NULL) {
        return assign(memory, option, "true");
    }
    bool has_value = *index + 1 < words.count && !text_starts_with(words.items[*index + 1], "--");
    return assign(memory, option, has_value ? words.items[++*index] : NULL);
}

static bool has_flag(text_list words, const char *wanted) {
    for (size_t i = 0; i < words.count && !text_equal(words.items[i], "--"); i++) {
        if (text_equal(words.items[i], wanted)) {
            return true;
        }
    }
    return false;
}

static status apply_setting(arena *memory, const flags_command *command, const bool *were_typed,
                            setting given) {
    for (size_t i = 0; i < command->flags.count; i++) {
        const flag *option = &command->flags.items[i];
        if (text_equal(option->name, given.name) && is_setting(option)) {
            return were_typed[i] ? OK : assign(memory, option, given.value);
        }
    }
    REQUIRE(!given.is_for_reader, INVALID_ARGUMENT, "`%s` is not a setting of this service",
            given.name);
    return OK;
}

static status apply_settings(arena *memory, const flags_command *command, const bool *were_typed,
                             const char *path) {
    setting_list given = {0};
    TRY(configuration_read(memory, command->name, path, &given));
    for (size_t i = 0; i < given.count; i++) {
        TRY(status_wrap(apply_setting(memory, command, were_typed, given.items[i]), "%s",
                        given.items[i].origin));
    }
    return OK;
}

status flags_parse(arena *memory, const flags_command *described, text_list words,
                   flags_result *out) {
    const char *settings_path = NULL;
    const flags_command whole = with_settings_file(memory, described, &settings_path);
    const flags_command *command = &whole;
    bool *were_typed = ARENA_ARRAY(memory, bool, command->flags.count + 1);
    *out = (flags_result){
        .wants_help = has_flag(words, "--help") || has_flag(words, "-h"),
        .wants_version = has_flag(words, "--version"),
        .operands.items = ARENA_ARRAY(memory, const char *, words.count + 1),
    };
    if (out->wants_help || out->wants_version) {
        return OK;
    }
    bool flags_ended = false;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (flags_ended || word[0] != '-' || word[1] == '\0') {
            REQUIRE(command->operands != NULL, INVALID_ARGUMENT, "unexpected argument `%s`", word);
            out->operands.items[out->operands.count++] = word;
        } else if (text_equal(word, "--")) {
            flags_ended = true;
        } else {
            TRY(parse_flag(memory, command, words, &i, were_typed));
        }
    }
    if (command->flags.count > described->flags.count) {
        TRY(apply_settings(memory, command, were_typed, settings_path));
    }
    for (size_t i = 0; i < command->flags.count; i++) {
        const flag *option = &command->flags.items[i];
        REQUIRE(!option->required || *option->text != NULL, INVALID_ARGUMENT, "--%s is required",
                option->name);
    }
    return OK;
}

static const char *synopsis(arena *memory, const flag *option) {
    return option->placeholder == NULL
               ? arena_printf(memory, "--%s", option->name)
               : arena_printf(memory, "--%s %s", option->name, option->placeholder);
}

static void append_default(buffer *help, const flag *option) {
    if (option->required) {
        buffer_append_text(help, " Required.");
    } else if (option->text != NULL && !text_is_empty(*option->text)) {
        buffer_printf(help, " Default: %s", *option->text);
    } else if (option->integer != NULL && *option->integer >= 0) {
        buffer_printf(help, " Default: %" PRId64, *option->integer);
    } else if (option->port != NULL && *option->port >= 0) {
        buffer_printf(help, " Default: %d", *option->port);
    } else if (option->boolean != NULL && *option->boolean) {
        buffer_append_text(help, " Default: true");
    }
}

const char *flags_help(arena *memory, const flags_command *described) {
    const flags_command whole = with_settings_file(memory, described, &(const char *){NULL});
    const flags_command *command = &whole;
    buffer help = {0};
    buffer_printf(&help, "Usage: %s [FLAGS]", command->name);
    if (command->operands != NULL) {
        buffer_printf(&help, " %s", command->operands);
    }
    buffer_printf(&help, "\n\n%s\n\nFlags:\n", command->summary);
    const flag *option = NULL;
    size_t width = 0;
    for (size_t i = 0; (option = flag_at(command, i)) != NULL; i++) {
        size_t length = strlen(synopsis(memory, option));
        width = MAX(width, length);
    }
    for (size_t i = 0; (option = flag_at(command, i)) != NULL; i++) {
        buffer_printf(&help, "  %-*s  %s", (int)width, synopsis(memory, option), option->help);
        append_default(&help, option);
        buffer_append_byte(&help, '\n');
    }
    return (const char *)arena_adopt(memory, &help).data;
}

text_list flags_parse_or_exit(arena *memory, const flags_command *command, int argc, char **argv) {
    text_list words = {(const char **)argv + 1, (size_t)MAX(argc, 1) - 1};
    flags_result parsed;
    status result = flags_parse(memory, command, words, &parsed);
    if (failed(result)) {
        (void)fprintf(stderr, "%s: %s\nSee `%s --help`.\n", command->name, result.message,
                      command->name);
        status_release(result);
        exit(EXIT_USAGE);
    }
    if (parsed.wants_help) {
        (void)fputs(flags_help(memory, command), stdout);
        exit(EXIT_SUCCESS);
    }
    if (parsed.wants_version) {
        int program_size = (int)strcspn(command->name, " ");
        (void)printf("%.*s %s\n", program_size, command->name, GROWLER_VERSION);
        exit(EXIT_SUCCESS);
    }
    return parsed.operands;
}

flag_list flags_join(arena *memory, flag_list first, flag_list second) {
    flag *all = ARENA_ARRAY(memory, flag, first.count + second.count);
    for (size_t i = 0; i < first.count + second.count; i++) {
        all[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    }
    return (flag_list){all, first.count + second.count};
}

text_list flags_format(arena *memory, flag_list flags) {
    text_list words = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const flag *each = &flags.items[i];
        if (each->text != NULL && *each->text != NULL) {
            ARENA_PUSH(memory, words.items, words.count,
                       arena_printf(memory, "--%s=%s", each->name, *each->text));
        } else if (each->boolean != NULL && *each->boolean) {
            ARENA_PUSH(memory, words.items, words.count, arena_printf(memory, "--%s", each->name));
        }
    }
    return words;
}
