/* `growler keygen`. It only ever appends, and so never holds a key that is in use. */
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "lib/base/descriptor.h"
#include "lib/service/flags.h"

status command_keygen(arena *memory, int argc, char **argv) {
    bool rotates = false;
    const flag flags[] = {
        {"rotate", NULL, "Adds a key to a file that exists.", .boolean = &rotates}};
    const flags_command command = {
        "growler keygen",
        "Makes a file for --sealing-key. After --rotate, give every vendor the file, run\n"
        "`growler catalog reseal` for each catalog, and then delete all lines but the last.",
        FLAG_LIST(flags), "FILE"};
    text_list operands = flags_parse_or_exit(memory, &command, argc, argv);
    if (operands.count != 1) {
        usage_exit(command.name, "give one file");
    }
    const char *path = operands.items[0];
    SCOPED(close)
    int file = open(path, O_WRONLY | O_CLOEXEC | (rotates ? O_APPEND : O_CREAT | O_EXCL), 0600);
    REQUIRE(file >= 0, INVALID_ARGUMENT, "cannot open %s: %s%s", path, strerror(errno),
            errno == EEXIST ? ". To add a key to it, pass --rotate" : "");
    uint8_t key[crypto_box_SECRETKEYBYTES];
    REQUIRE(sodium_init() >= 0, INTERNAL, "libsodium could not start");
    randombytes_buf(key, sizeof key);
    /* An editor may have dropped the last line's end. */
    const char *line =
        arena_printf(memory, "%s%s\n", rotates ? "\n" : "", text_hex(memory, SLICE_OF(key)));
    REQUIRE(write(file, line, strlen(line)) == (ssize_t)strlen(line) && fsync(file) == 0, INTERNAL,
            "cannot write %s: %s", path, strerror(errno));
    return OK;
}
