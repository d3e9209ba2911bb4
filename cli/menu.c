#include "cli/menu.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "lib/service/flags.h"

#define HEADING(text) \
    { NULL, text, NULL }

static status command_help(arena *memory, int argc, char **argv);

static const menu_item items[] = {
    HEADING("Serving"),
    {"up", "Runs the catalog, the vendor and the compactor on this machine.", command_up},
    {"run", "Runs them for as long as one job takes.", command_run},
    HEADING("Objects"),
    {"metalake", "Manages metalakes, which hold catalogs.", command_metalake},
    {"catalog", "Manages catalogs and their settings.", command_catalog},
    {"namespace", "Manages namespaces.", command_namespace},
    {"table", "Manages Iceberg tables.", command_table},
    {"view", "Manages Iceberg views.", command_view},
    {"fileset", "Manages filesets, which name folders of any files.", command_fileset},
    {"model", "Manages models.", command_model},
    {"model-version", "Manages the versions of a model.", command_model_version},
    {"credentials", "Gets short-lived credentials for an object's files.", command_credentials},
    {"undrop", "Lists and restores dropped tables.", command_undrop},
    HEADING("Access"),
    {"whoami", "Shows who you are.", command_whoami},
    {"create-admin", "Makes the first administrator of a store.", command_create_admin},
    {"admin", "Lists, adds and removes administrators.", command_admin},
    {"key", "Manages API keys.", command_key},
    {"user", "Manages users.", command_user},
    {"group", "Manages groups.", command_group},
    {"role", "Manages roles.", command_role},
    {"grant", "Lists, allows, denies and revokes the privileges of roles.", command_grant},
    {"tag", "Manages tags.", command_tag},
    {"policy", "Manages policies.", command_policy},
    {"object", "Shows an object's owner, tags and policies, or changes its owner.", command_object},
    HEADING("Moving in and out"),
    {"import", "Brings in the tables and views of another Iceberg REST catalog.", command_import},
    {"export", "Lists metadata files that any catalog can register.", command_export},
    HEADING("Looking inside"),
    {"log", "Shows who committed what.", command_log},
    {"inspect", "Decodes a root or a segment.", command_inspect},
    HEADING("Looking after a store"),
    {"check-store", "Tests whether a store can hold catalogs safely.", command_check_store},
    {"verify", "Checks a store or a backup, and lists what is damaged.", command_verify},
    {"backup", "Copies a store's registry and catalogs.", command_backup},
    {"restore", "Brings a backup back.", command_restore},
    {"keygen", "Makes or rotates the key that seals secrets.", command_keygen},
    HEADING("This command"),
    {"help", "Shows a command's flags and examples.", command_help},
    {"completion", "Prints a script that completes commands in a shell.", command_completion},
};

static flags_command describe(arena *memory) {
    SCOPED(buffer_release) buffer summary = {0};
    buffer_append_text(&summary, "An Apache Iceberg catalog with no database.\n\nCommands:");
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        if (items[i].name == NULL) {
            buffer_printf(&summary, "\n\n %s", items[i].summary);
        } else {
            buffer_printf(&summary, "\n  %-13s  %s", items[i].name, items[i].summary);
        }
    }
    buffer_append_text(&summary,
                       "\n\nExit codes: 0 done, 1 failed, 2 mistyped, 3 not found, 4 conflict, "
                       "5 not allowed,\n6 unavailable, 7 outcome unknown.\n\n"
                       "Examples:\n"
                       "  growler up\n"
                       "  growler table list\n"
                       "  growler help table");
    return (flags_command){.name = "growler",
                           .summary = arena_text_from(memory, buffer_slice(&summary)),
                           .operands = "COMMAND [ARGUMENT...]"};
}

const char *menu_help(arena *memory) {
    flags_command growler = describe(memory);
    return flags_help(memory, &growler);
}

const menu_item *menu_find(arena *memory, const char *name) {
    text_list names = {0};
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        if (items[i].name == NULL) {
            continue;
        }
        if (text_equal(items[i].name, name)) {
            return &items[i];
        }
        ARENA_PUSH(memory, names.items, names.count, items[i].name);
    }
    usage_exit_unknown("growler", name, names);
}

const menu_item *menu_choose(arena *memory, int argc, char **argv) {
    flags_command growler = describe(memory);
    if (argc > 2 && text_starts_with(argv[1], "--") && !text_equal(argv[1], "--help") &&
        !text_equal(argv[1], "--version")) {
        usage_exit(growler.name, "flags go after the command: growler COMMAND %.*s",
                   (int)strcspn(argv[1], "="), argv[1]);
    }
    /* Only the first word is ours: the rest belong to the command that it names. */
    text_list words = flags_parse_or_exit(memory, &growler, MIN(argc, 2), argv);
    if (words.count == 0) {
        fputs(menu_help(memory), stderr);
        exit(EXIT_USAGE);
    }
    return menu_find(memory, words.items[0]);
}

void menu_exit_with_help(arena *memory, const menu_item *item) {
    char *argv[] = {arena_text(memory, item->name), arena_text(memory, "--help"), NULL};
    status_release(item->run(memory, 2, argv));
    assertion_failed("a command exits after printing its help", __FILE__, __LINE__);
}

static status command_help(arena *memory, int argc, char **argv) {
    const flags_command command = {.name = "growler help",
                                   .summary = "Lists the commands, or describes one.\n\n"
                                              "Examples:\n"
                                              "  growler help\n"
                                              "  growler help role",
                                   .operands = "[COMMAND]"};
    text_list words = flags_parse_or_exit(memory, &command, argc, argv);
    if (words.count > 0) {
        menu_exit_with_help(memory, menu_find(memory, words.items[0]));
    }
    fputs(menu_help(memory), stdout);
    return OK;
}
