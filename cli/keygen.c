/* `growler keygen`. It only ever appends, and so cannot lose a key that is in use. */
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "lib/base/descriptor.h"
#include "lib/service/flags.h"
#include "lib/vending/envelope.h"

/* One more line must leave a file that the vendor can read when it next starts. */
static status check_room(int file, const char *path) {
    char text[SEALING_FILE_BYTES_MAX];
    uint8_t keys[SEALING_FILE_BYTES_MAX / 2];
    size_t size = 0;
    ssize_t length = read(file, text, sizeof text);
    bool is_hex = length > 0 && sodium_hex2bin(keys, sizeof keys, text, (size_t)length,
                                               SEALING_FILE_IGNORED, &size, NULL) == 0;
    sodium_memzero(text, sizeof text);
    sodium_memzero(keys, sizeof keys);
    REQUIRE(is_hex && size > 0 && size % crypto_box_SECRETKEYBYTES == 0, INVALID_ARGUMENT,
            "%s is not a file of sealing keys", path);
    REQUIRE(size / crypto_box_SECRETKEYBYTES < SEALING_KEYS_MAX, LIMIT_EXCEEDED,
            "%s has %d keys, which is the limit: reseal every catalog, and delete the old lines",
            path, SEALING_KEYS_MAX);
    return OK;
}

static status append_key(int file, const char *path, bool rotates) {
    REQUIRE(sodium_init() >= 0, INTERNAL, "libsodium could not start");
    uint8_t key[crypto_box_SECRETKEYBYTES];
    randombytes_buf(key, sizeof key);
    /* An editor may have dropped the last line's end. */
    char line[1 + 2 * sizeof key + 1] = "\n";
    sodium_bin2hex(line + 1, sizeof line - 1, key, sizeof key);
    line[sizeof line - 1] = '\n';
    size_t start = rotates ? 0 : 1;
    bool is_written =
        write(file, line + start, sizeof line - start) == (ssize_t)(sizeof line - start);
    sodium_memzero(key, sizeof key);
    sodium_memzero(line, sizeof line);
    REQUIRE(is_written && fsync(file) == 0, INTERNAL, "cannot write %s: %s", path, strerror(errno));
    return OK;
}

status command_keygen(arena *memory, int argc, char **argv) {
    bool rotates = false;
    const flag flags[] = {
        {"rotate", NULL, "Adds a key to a file that exists.", .boolean = &rotates}};
    const flags_command command = {
        "growler keygen",
        "Makes a file for --sealing-key. After --rotate, give every vendor the file, run\n"
        "`growler catalog reseal` for each catalog, and then delete all lines but the last.\n\n"
        "Examples:\n"
        "  growler keygen sealing.key\n"
        "  growler keygen sealing.key --rotate",
        FLAG_LIST(flags), "FILE"};
    text_list operands = flags_parse_or_exit(memory, &command, argc, argv);
    if (operands.count != 1) {
        usage_exit(command.name, "give one file");
    }
    const char *path = operands.items[0];
    SCOPED(close)
    int file = open(path, O_RDWR | O_CLOEXEC | (rotates ? O_APPEND : O_CREAT | O_EXCL), 0600);
    REQUIRE(file >= 0, INVALID_ARGUMENT, "cannot open %s: %s%s", path, strerror(errno),
            errno == EEXIST ? ". To add a key to it, pass --rotate" : "");
    TRY(rotates ? check_room(file, path) : OK);
    return append_key(file, path, rotates);
}
