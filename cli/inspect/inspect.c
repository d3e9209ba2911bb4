/* `growler inspect`. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/inspect/print.h"
#include "cli/local/reach.h"
#include "cli/usage.h"
#include "lib/base/log.h"
#include "lib/service/passed_flags.h"

enum { READ_MS_MAX = 120000 };

#define OBJECTS "a store's `registry`, `catalogs/UUID/root` or `catalogs/UUID/segments/NAME`"

/* The store that an object is in, or else its folder. A vendor signs for one store. */
static const char *store_of(arena *memory, location object) {
    text_list levels = text_split(memory, object.path, '/');
    size_t count = levels.count;
    if (count > 4 && text_equal(levels.items[count - 4], "catalogs") &&
        text_equal(levels.items[count - 2], "segments")) {
        levels.count -= 4;
    } else if (count > 3 && text_equal(levels.items[count - 3], "catalogs")) {
        levels.count -= 3;
    } else {
        levels.count -= 1;
    }
    object.path = text_join(memory, levels, "/");
    return location_format(memory, object);
}

static status find_file(arena *memory, const char *path, const char **out) {
    struct stat facts;
    char *real = arena_defer(memory, free, realpath(path, NULL));
    REQUIRE(real != NULL && stat(real, &facts) == 0, FILE_NOT_FOUND, "cannot open %s: %s", path,
            strerror(errno));
    REQUIRE(S_ISREG(facts.st_mode), INVALID_ARGUMENT, "%s is not a plain file: give " OBJECTS,
            path);
    *out = real;
    return OK;
}

static status read_object(arena *memory, const char *typed, text_list for_vendor, size_t bytes_max,
                          slice *out) {
    const char *url = typed;
    site *store = &(site){0};
    bool is_url = strstr(typed, ":/") != NULL && typed[0] != '/' && typed[0] != '.';
    location place = {.scheme = "file", .path = typed};
    if (is_url) {
        TRY(location_parse(memory, typed, &place));
    }
    if (text_equal(place.scheme, "file")) {
        TRY(find_file(memory, place.path, &url));
    } else {
        REQUIRE(place.path[0] != '\0', INVALID_ARGUMENT, "%s names no object: give " OBJECTS,
                typed);
        const char *store_url = store_of(memory, place);
        url = location_format(memory, place);
        reach_order order = {.stores = {&store_url, 1}, .vendor_flags = for_vendor};
        TRY(reach_stores(memory, order, &store));
    }
    store_access access = {.cloud = store->cloud, .call = &CALL_WITHIN_MS(READ_MS_MAX)};
    status result = store_read_file(&access, url, bytes_max, memory, out);
    if (result.reason == REASON_LIMIT_EXCEEDED) {
        status_release(result);
        return FAIL(LIMIT_EXCEEDED, "%s is larger than the limit of %zu MiB%s", typed,
                    bytes_max / MIB,
                    bytes_max == PAGE_BYTES_MAX ? " for a page: leave out --html"
                                                : ": `growler verify` checks a store of any size");
    }
    return result;
}

status command_inspect(arena *memory, int argc, char **argv) {
    bool wants_json = false;
    bool wants_page = false;
    const flag flags[] = {
        {"json", NULL, "Prints JSON.", .boolean = &wants_json},
        {"html", NULL, "Prints a page that shows the bytes beside the fields.",
         .boolean = &wants_page},
    };
    flag_list for_vendor = vendor_flags(memory, ARENA_NEW(memory, vendor_choices));
    const flags_command command = {
        .name = "growler inspect",
        .summary =
            "Decodes a registry, a root or a segment, and fails if it is damaged. Secrets are\n"
            "hidden. A URL is reached with the cloud variables of `growler up`.\n\n"
            "Examples:\n"
            "  growler inspect lake/registry\n"
            "  growler inspect --json s3://bucket/lake/catalogs/UUID/root\n"
            "  growler inspect --html lake/catalogs/UUID/root > root.html",
        .flags = flags_join(memory, (flag_list)FLAG_LIST(flags), for_vendor),
        .operands = "FILE|URL",
    };
    log_set_service(argv[0]);
    text_list operands = flags_parse_or_exit(memory, &command, argc, argv);
    if (operands.count != 1) {
        usage_exit(command.name, "give one FILE or URL");
    }
    if (wants_json && wants_page) {
        usage_exit(command.name, "--json cannot go with --html");
    }
    const char *typed = operands.items[0];
    slice object = {0};
    TRY(read_object(memory, typed, flags_format(memory, for_vendor),
                    wants_page ? PAGE_BYTES_MAX : PRINTED_BYTES_MAX, &object));
    REQUIRE(decode_recognizes(object), STORE_DAMAGED,
            "%s does not begin with GROWLER, and holds no frame: give " OBJECTS, typed);

    /* A page gets passed around, so it names the file and not its folders. */
    findings found = wants_page   ? print_as_page(memory, object, basename(typed), stdout)
                     : wants_json ? print_as_json(memory, object, stdout)
                                  : print_as_text(memory, object, stdout);
    REQUIRE(fflush(stdout) == 0 && !ferror(stdout), INTERNAL, "cannot write the output: %s",
            strerror(errno));
    REQUIRE(found.damage_count == 0, STORE_DAMAGED, "%s is damaged at offset %zu, in %s", typed,
            found.damage[0].offset, found.damage[0].message);
    return OK;
}
