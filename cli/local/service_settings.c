#include "cli/local/service_settings.h"

#include <stdlib.h>

#include "cli/commands.h"
#include "cli/usage.h"
#include "lib/base/log.h"
#include "lib/service/passed_flags.h"
#include "lib/service/service.h"
#include "lib/store/layout.h"

static status take_shared_token(supervisor_settings *out) {
    const char *shared = getenv(SERVICE_TOKEN_VARIABLE);
    REQUIRE(!text_is_empty(shared) || out->exposed.service_ids != NULL, MISCONFIGURED,
            "--peers needs " SERVICE_TOKEN_VARIABLE
            " or --service-ids, by which replicas know each other");
    out->service_token = text_is_empty(shared) ? NULL : shared;
    return OK;
}

status service_settings_read(arena *memory, flags_command command, const char *log_level, int argc,
                             char **argv, supervisor_settings *out, text_list *operands) {
    const char *store = DEFAULT_STORE;
    const flag first[] = {
        {"store", "DIR|URL", "A folder, or a prefix on s3://, gs:// or abfss://.", .text = &store}};
    const flag common[] = {
        {"log-level", "LEVEL", "The least that is logged: info, warning or error.",
         .text = &log_level},
        {"audit-log", "FILE",
         "Where to append audit lines. With --auth, standard error by default.",
         .text = &(const char *){NULL}},
    };
    catalog_options chosen = {0};
    flag_list for_catalog = catalog_flags(memory, &chosen);
    flag_list for_vendor = vendor_flags(memory, ARENA_NEW(memory, vendor_choices));
    flag_list lists[] = {command.flags, FLAG_LIST(common), for_catalog, for_vendor};
    command.flags = (flag_list)FLAG_LIST(first);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        command.flags = flags_join(memory, command.flags, lists[i]);
    }
    *operands = flags_parse_or_exit(memory, &command, argc, argv);
    usage_check(command.name, log_set_level(log_level));
    out->common_flags = flags_format(memory, (flag_list)FLAG_LIST(common));
    out->catalog_flags = flags_format(memory, for_catalog);
    out->vendor_flags = flags_format(memory, for_vendor);
    TRY(text_is_empty(chosen.peers) ? OK : take_shared_token(out));
    return status_wrap(layout_store_url(memory, store, &out->store_url), "--store");
}
