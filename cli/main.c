/* The `growler` command. */
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "cli/menu.h"
#include "cli/output.h"

/* Scripts rely on these numbers, which docs/command.md lists. */
enum { EXIT_NOT_FOUND = 3, EXIT_CONFLICT, EXIT_NOT_ALLOWED, EXIT_UNAVAILABLE, EXIT_UNKNOWN };

static int exit_code(reason why) {
    switch (reason_code(why)) {
    case CODE_OK:
        return EXIT_SUCCESS;
    case CODE_NOT_FOUND:
        return EXIT_NOT_FOUND;
    case CODE_ALREADY_EXISTS:
    case CODE_ABORTED:
        return EXIT_CONFLICT;
    case CODE_UNAUTHENTICATED:
    case CODE_PERMISSION_DENIED:
        return EXIT_NOT_ALLOWED;
    case CODE_UNAVAILABLE:
    case CODE_DEADLINE_EXCEEDED:
        return EXIT_UNAVAILABLE;
    case CODE_UNKNOWN:
        return EXIT_UNKNOWN;
    default:
        return why == REASON_NOT_EMPTY ? EXIT_CONFLICT : EXIT_FAILURE;
    }
}

static status run(const menu_item *chosen, arena *memory, int argc, char **argv) {
    /* `up` keeps the vendor's environment, and other commands read secrets and make keys. */
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0,
            INTERNAL, "cannot turn off core dumps: %s", strerror(errno));
    TRY(chosen->run(memory, argc, argv));
    REQUIRE(fflush(stdout) == 0 && !ferror(stdout), INTERNAL, "cannot write the output: %s",
            strerror(errno));
    return OK;
}

int main(int argc, char **argv) {
    SCOPED(arena_release) arena memory = {0};
    const menu_item *chosen = menu_choose(&memory, argc, argv);
    SCOPED(status_release) status result = run(chosen, &memory, argc - 1, argv + 1);
    if (failed(result)) {
        text_list lines = text_split(
            &memory, arena_printf(&memory, "growler %s: %s", chosen->name, result.message), '\n');
        for (size_t i = 0; i < lines.count; i++) {
            print_note("%s", lines.items[i]);
        }
    }
    return exit_code(result.reason);
}
