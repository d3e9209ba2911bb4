/* `growler verify`, `growler backup` and `growler restore`. */
#include "cli/commands.h"
#include "cli/local/reach.h"
#include "cli/usage.h"
#include "lib/base/log.h"
#include "lib/service/passed_flags.h"

#define WHERE                                                                                   \
    "\nA store or a backup is a folder or a URL, reached with the cloud variables of `growler " \
    "up`."

/* Reads the command's own flags and the vendor's, and a store for each word of its operands. */
static reach_order parse(arena *memory, flags_command command, int argc, char **argv) {
    log_set_service(argv[0]);
    /* So that a log shows progress, and what was done before a failure. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    flag_list for_vendor = vendor_flags(memory, ARENA_NEW(memory, vendor_choices));
    command.flags = flags_join(memory, command.flags, for_vendor);
    text_list stores = flags_parse_or_exit(memory, &command, argc, argv);
    if (stores.count != text_split(memory, command.operands, ' ').count) {
        usage_exit(command.name, "give %s", command.operands);
    }
    return (reach_order){stores, flags_format(memory, for_vendor), false};
}

status command_verify(arena *memory, int argc, char **argv) {
    bool skips_files = false;
    const flag flags[] = {{"skip-files", NULL, "Checks the store's own objects, and no table file.",
                           .boolean = &skips_files}};
    const flags_command command = {
        .name = "growler verify",
        .summary = "Checks a store or a backup while commits go on, and lists every fault. It\n"
                   "writes nothing, and exits with 1 if there is a fault." WHERE
                   "\n\nExamples:\n  growler verify ./lake",
        .flags = FLAG_LIST(flags),
        .operands = "STORE",
    };
    reach_order order = parse(memory, command, argc, argv);
    order.reaches_table_files = !skips_files;
    site *sites = NULL;
    TRY(reach_stores(memory, order, &sites));
    return recovery_verify(sites[0], !skips_files, stdout);
}

status command_backup(arena *memory, int argc, char **argv) {
    const flags_command command = {
        .name = "growler backup",
        .summary = "Copies the registry and every catalog to an empty place, while commits go on.\n"
                   "Table files and the sealing key are not copied." WHERE
                   "\n\nExamples:\n  growler backup ./lake s3://bucket/backups/monday",
        .operands = "STORE DESTINATION",
    };
    site *sites = NULL;
    TRY(reach_stores(memory, parse(memory, command, argc, argv), &sites));
    return recovery_back_up(sites[0], sites[1], stdout);
}

status command_restore(arena *memory, int argc, char **argv) {
    restore_options options = {0};
    const flag flags[] = {
        {"catalog", "NAME", "Restores only this catalog, by its name in the backup.",
         .text = &options.only_catalog, .is_typed_only = true},
        {"registry", NULL, "Restores only the registry.", .boolean = &options.only_registry},
        {"force", NULL, "Loses the commits that the backup lacks. Without it, they are listed.",
         .boolean = &options.may_lose_commits},
    };
    const flags_command command = {
        .name = "growler restore",
        .summary = "Brings a backup back, into an empty store or over the one that it was taken\n"
                   "from. Running services follow." WHERE
                   "\n\nExamples:\n  growler restore s3://bucket/backups/monday ./lake",
        .flags = FLAG_LIST(flags),
        .operands = "BACKUP STORE",
    };
    reach_order order = parse(memory, command, argc, argv);
    if (options.only_catalog != NULL &&
        (options.only_registry || options.only_catalog[0] == '\0')) {
        usage_exit(command.name, "--catalog needs a name, and cannot go with --registry");
    }
    site *sites = NULL;
    TRY(reach_stores(memory, order, &sites));
    return recovery_restore(sites[0], sites[1], options, stdout);
}
