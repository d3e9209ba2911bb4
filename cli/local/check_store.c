/* `growler check-store`: whether a store can hold catalogs, and how commits will be written. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/local/reach.h"
#include "cli/usage.h"
#include "lib/base/log.h"
#include "lib/service/flags.h"
#include "lib/store/probe.h"
#include "lib/store/race.h"

#define NAME "growler check-store"

enum { ROUNDS_DEFAULT = 10, ROUNDS_MAX = 1000, ROUND_MS_MAX = 30000 };

static status run_races(const store_access *access, const char *store_url, store_traits traits,
                        int rounds) {
    static const struct {
        int kind;
        const char *name;
    } races[] = {{WRITE_CREATE, "create if absent"},
                 {WRITE_REPLACE, "replace if unchanged"},
                 {WRITE_APPEND, "append if unchanged"}};
    for (size_t i = 0; i < COUNT_OF(races); i++) {
        if (races[i].kind != WRITE_APPEND || traits.appends) {
            TRY(status_wrap(store_race(access, store_url, traits, races[i].kind, rounds),
                            "%s failed the test of %s", store_url, races[i].name));
            printf("%-22s one winner in each of %d races of %d writers\n", races[i].name, rounds,
                   RACE_WRITERS);
        }
    }
    return OK;
}

static status check(arena *memory, cloud_client *cloud, const char *store_url, int rounds) {
    store_access access = {.cloud = cloud, .call = &CALL_WITHIN_MS((int64_t)rounds * ROUND_MS_MAX)};
    store_findings found;
    TRY(store_probe(&access, store_url, memory, &found));
    TRY(run_races(&access, store_url, found.traits, rounds));
    if (found.why_no_appends != NULL) {
        printf("%-22s not used: %s\n", "append if unchanged", found.why_no_appends);
    }
    printf("\n%s can hold catalogs.\nStrategy: %s", store_url,
           found.traits.appends ? "append" : "compare-and-swap");
    if (found.traits.write_interval_ms > 0) {
        printf(", with %" PRId64 " ms between writes", found.traits.write_interval_ms);
    }
    printf("\n");
    return OK;
}

status command_check_store(arena *memory, int argc, char **argv) {
    log_set_service("check-store");
    int64_t rounds = ROUNDS_DEFAULT;
    const flag flags[] = {{"rounds", "N", "Races for each kind of write.", .integer = &rounds}};
    const flags_command command = {
        .name = NAME,
        .summary = "Races writers on objects under the store's scratch/, which it then deletes.\n"
                   "It takes the same cloud variables as `growler up`, and touches no catalog.\n\n"
                   "Examples:\n"
                   "  growler check-store s3://bucket/lake",
        .flags = FLAG_LIST(flags),
        .operands = "DIR|URL",
    };
    text_list operands = flags_parse_or_exit(memory, &command, argc, argv);
    if (operands.count != 1) {
        usage_exit(NAME, "give one store, such as s3://BUCKET/PREFIX");
    }
    if (rounds < 1 || rounds > ROUNDS_MAX) {
        usage_exit(NAME, "--rounds must be from 1 to %d", ROUNDS_MAX);
    }
    site *store = NULL;
    TRY(reach_stores(memory, (reach_order){.stores = operands}, &store));
    return check(memory, store->cloud, store->url, (int)rounds);
}
