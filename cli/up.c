/* `growler up`: all of Growler on one machine. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/supervisor.h"
#include "cli/usage.h"
#include "lib/base/log.h"
#include "lib/service/flags.h"
#include "lib/store/layout.h"

#define NAME "growler up"

/* Passed on to the vendor. */
static const flag vendor_flags[] = {
    {"store-role", "ARN",
     .help = "A role that reaches the store, so that commits skip the vendor."},
    {"sealing-key", "FILE",
     .help = "The key to stored secrets. By default, in $XDG_STATE_HOME/growler."},
    {"secrets-dir", "DIR", .help = "The only folder whose files catalog properties may name."},
    {"webhook-url", "URL", .help = "The broker behind the credential provider `webhook`."},
    {"webhook-schemes", "LIST",
     .help = "The schemes that it serves, with commas between. By default, all."},
};

static void settle_ports(supervisor_ports *ports) {
    if (ports->vendor < 0) {
        if (ports->grpc == UINT16_MAX) {
            usage_exit(NAME, "no port follows --grpc-port %d, so give --vendor-port", ports->grpc);
        }
        ports->vendor = ports->grpc == 0 ? 0 : ports->grpc + 1;
    }
    if ((ports->http != 0 && (ports->http == ports->grpc || ports->http == ports->vendor)) ||
        (ports->grpc != 0 && ports->grpc == ports->vendor)) {
        usage_exit(NAME, "--port (%d), --grpc-port (%d) and --vendor-port (%d) must differ",
                   ports->http, ports->grpc, ports->vendor);
    }
}

static status read_settings(arena *memory, int argc, char **argv, supervisor_settings *out) {
    const char *store = "./growler-store";
    *out = (supervisor_settings){.ports = {.http = 8090, .grpc = 8091, .vendor = -1}};
    const flag own_flags[] = {
        {"store", "DIR|URL", "A folder, or a prefix on s3://, gs:// or abfss://.", .text = &store},
        {"port", "PORT", "For REST and health checks. 0 picks a free one.",
         .port = &out->ports.http},
        {"grpc-port", "PORT", "For the catalog's gRPC API.", .port = &out->ports.grpc},
        {"vendor-port", "PORT", "For the vendor's gRPC API. By default, --grpc-port plus 1.",
         .port = &out->ports.vendor},
    };
    flag flags[COUNT_OF(own_flags) + COUNT_OF(vendor_flags)];
    memcpy(flags, own_flags, sizeof own_flags);
    const char *for_vendor[COUNT_OF(vendor_flags)] = {0};
    for (size_t i = 0; i < COUNT_OF(vendor_flags); i++) {
        flags[COUNT_OF(own_flags) + i] = vendor_flags[i];
        flags[COUNT_OF(own_flags) + i].text = &for_vendor[i];
    }
    const flags_command command = {
        .name = NAME,
        .summary = "Runs the catalog, the vendor and the compactor on 127.0.0.1 until Ctrl-C, and\n"
                   "restarts any that dies. Only the vendor is given cloud variables.",
        .flags = FLAG_LIST(flags),
    };
    flags_parse_or_exit(memory, &command, argc, argv);
    for (size_t i = 0; i < COUNT_OF(vendor_flags); i++) {
        if (for_vendor[i] != NULL) {
            ARENA_PUSH(memory, out->vendor_flags.items, out->vendor_flags.count,
                       arena_printf(memory, "--%s=%s", vendor_flags[i].name, for_vendor[i]));
        }
    }
    settle_ports(&out->ports);
    return status_wrap(layout_store_url(memory, store, &out->store_url), "--store");
}

static void announce(const char *store_url, supervisor_ports ports) {
    printf("Growler is ready. Ctrl-C stops it.\n\n"
           "  Store          %s\n"
           "  Iceberg REST   http://127.0.0.1:%d/iceberg\n"
           "  Catalog gRPC   127.0.0.1:%d\n"
           "  Vendor gRPC    127.0.0.1:%d\n\n",
           store_url, ports.http, ports.grpc, ports.vendor);
    if (!text_starts_with(store_url, "file:")) {
        printf("Clients use their own cloud credentials unless the catalog vends them:\n"
               "see `growler catalog --help`.\n\n");
    }
    printf("Try it in Python, after `pip install \"pyiceberg[pyarrow]\"`:\n\n"
           "import pyarrow as pa\n"
           "from pyiceberg.catalog import load_catalog\n"
           "catalog = load_catalog(\"growler\", type=\"rest\", "
           "uri=\"http://127.0.0.1:%d/iceberg\")\n"
           "catalog.create_namespace_if_not_exists(\"demo\")\n"
           "rows = pa.table({\"beer\": [\"stout\", \"saison\"], \"pints\": [3, 5]})\n"
           "table = catalog.create_table_if_not_exists(\"demo.taps\", rows.schema)\n"
           "table.append(rows)\n"
           "print(table.scan().to_arrow().to_pylist())\n\n",
           ports.http);
    fflush(stdout);
}

status command_up(arena *memory, int argc, char **argv) {
    log_set_service("up");
    supervisor_settings settings;
    TRY(read_settings(memory, argc, argv, &settings));
    SCOPED(supervisor_free) supervisor *services = NULL;
    TRY(supervisor_new(settings, &services));

    supervisor_ports ports = {0};
    status started = supervisor_start(services, &ports);
    if (started.reason == REASON_CANCELLED) {
        status_release(started);
        return OK;
    }
    TRY(started);
    announce(settings.store_url, ports);
    supervisor_run(services);
    return OK;
}
