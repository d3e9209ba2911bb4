/* The `growler` command. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "lib/service/flags.h"

typedef struct {
    const char *name;
    const char *summary;
    status (*run)(arena *memory, int argc, char **argv);
} command;

static const command commands[] = {
    {"up", "Runs the catalog, the vendor and the compactor on this machine.", command_up},
    {"run", "Runs them for as long as one job takes.", command_run},
    {"import", "Brings in the tables and views of another Iceberg REST catalog.", command_import},
    {"export", "Lists metadata files that any catalog can register.", command_export},
    {"log", "Shows who committed what.", command_log},
    {"inspect", "Decodes a root or a segment.", command_inspect},
    {"catalog", "Lists, creates, configures and drops catalogs.", command_catalog},
    {"undrop", "Lists and restores dropped tables.", command_undrop},
    {"check-store", "Tests whether a store can hold catalogs safely.", command_check_store},
    {"verify", "Checks a store or a backup, and lists what is damaged.", command_verify},
    {"backup", "Copies a store's registry and catalogs.", command_backup},
    {"restore", "Brings a backup back.", command_restore},
    {"create-admin", "Makes the first administrator of a store.", command_create_admin},
    {"admin", "Lists, adds and removes administrators.", command_admin},
    {"key", "Manages API keys.", command_key},
    {"user", "Manages users.", command_user},
    {"group", "Manages groups.", command_group},
    {"role", "Manages roles and their privileges.", command_role},
    {"tag", "Manages tags.", command_tag},
    {"policy", "Manages policies.", command_policy},
    {"object", "Shows an object's owner, tags and policies, or changes its owner.", command_object},
    {"keygen", "Makes or rotates the key that seals secrets.", command_keygen},
};

static flags_command describe(arena *memory) {
    SCOPED(buffer_release) buffer summary = {0};
    buffer_append_text(&summary, "An Apache Iceberg catalog with no database.\n\nCommands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        buffer_printf(&summary, "\n  %-13s %s", commands[i].name, commands[i].summary);
    }
    return (flags_command){.name = "growler",
                           .summary = arena_text_from(memory, buffer_slice(&summary)),
                           .operands = "COMMAND [ARGUMENT...]"};
}

static const command *find_command(arena *memory, int argc, char **argv) {
    flags_command growler = describe(memory);
    /* Only the first word is ours: the rest belong to the command that it names. */
    text_list words = flags_parse_or_exit(memory, &growler, MIN(argc, 2), argv);
    if (words.count == 0) {
        fputs(flags_help(memory, &growler), stderr);
        exit(EXIT_USAGE);
    }
    text_list names = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equal(commands[i].name, words.items[0])) {
            return &commands[i];
        }
        ARENA_PUSH(memory, names.items, names.count, commands[i].name);
    }
    usage_exit_unknown(growler.name, words.items[0], names);
}

static status run(const command *chosen, arena *memory, int argc, char **argv) {
    /* `up` keeps the vendor's environment, and other commands read secrets and make keys. */
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0,
            INTERNAL, "cannot turn off core dumps: %s", strerror(errno));
    TRY(chosen->run(memory, argc, argv));
    REQUIRE(fflush(stdout) == 0, INTERNAL, "cannot write the output: %s", strerror(errno));
    return OK;
}

int main(int argc, char **argv) {
    SCOPED(arena_release) arena memory = {0};
    const command *chosen = find_command(&memory, argc, argv);
    SCOPED(status_release) status result = run(chosen, &memory, argc - 1, argv + 1);
    if (failed(result)) {
        fprintf(stderr, "growler %s: %s\n", chosen->name, result.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
