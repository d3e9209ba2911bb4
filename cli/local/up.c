/* `growler up`: all of Growler on one machine. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/local/service_settings.h"
#include "cli/usage.h"
#include "lib/base/log.h"

#define NAME "growler up"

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
    *out = (supervisor_settings){.ports = {.http = 8090, .grpc = 8091, .vendor = -1}};
    const flag ports[] = {
        {"port", "PORT", "For REST and health checks. 0 picks a free one.",
         .port = &out->ports.http},
        {"grpc-port", "PORT", "For the catalog's gRPC API.", .port = &out->ports.grpc},
        {"vendor-port", "PORT", "For the vendor's gRPC API. By default, --grpc-port plus 1.",
         .port = &out->ports.vendor},
    };
    const flags_command command = {
        .name = NAME,
        .summary = "Runs the catalog, the vendor and the compactor until Ctrl-C, and restarts any\n"
                   "that dies. Only the vendor is given cloud variables.\n\n"
                   "Examples:\n"
                   "  growler up --store s3://bucket/lake",
        .flags =
            flags_join(memory, (flag_list)FLAG_LIST(ports), exposure_flags(memory, &out->exposed)),
    };
    TRY(service_settings_read(memory, command, "info", argc, argv, out, &(text_list){0}));
    settle_ports(&out->ports);
    return OK;
}

static void announce(arena *memory, const supervisor_settings *settings, supervisor_ports ports) {
    const char *store_url = settings->store_url;
    const exposure *exposed = &settings->exposed;
    const char *site = TEXT_CONCAT(memory, exposed->certificate != NULL ? "https://" : "http://",
                                   exposure_reached_at(memory, exposed->address, ports.http));
    const char *uri = TEXT_CONCAT(memory, site, "/iceberg");
    printf("Growler is ready. Ctrl-C stops it.\n\n"
           "  Store          %s\n"
           "  Console        %s/ui/\n"
           "  Iceberg REST   %s\n"
           "  Catalog gRPC   %s\n"
           "  Vendor gRPC    %s\n\n",
           store_url, site, uri, exposure_reached_at(memory, exposed->address, ports.grpc),
           exposure_reached_at(memory, exposed->address, ports.vendor));
    if (exposed->authenticates) {
        printf("Every call needs an identity. `growler create-admin` makes the first API key.\n\n");
    }
    if (!text_starts_with(store_url, "file:")) {
        printf("Clients use their own cloud credentials unless the catalog vends them:\n"
               "see `growler catalog --help`.\n\n");
    }
    printf("Try it in Python, after `pip install \"pyiceberg[pyarrow]\"`:\n\n"
           "import pyarrow as pa\n"
           "from pyiceberg.catalog import load_catalog\n"
           "catalog = load_catalog(\"growler\", type=\"rest\", "
           "uri=\"%s\"%s)\n"
           "catalog.create_namespace_if_not_exists(\"demo\")\n"
           "rows = pa.table({\"beer\": [\"stout\", \"saison\"], \"pints\": [3, 5]})\n"
           "table = catalog.create_table_if_not_exists(\"demo.taps\", rows.schema)\n"
           "table.append(rows)\n"
           "print(table.scan().to_arrow().to_pylist())\n\n",
           uri, exposed->authenticates ? ", token=input(\"API key: \")" : "");
    fflush(stdout);
}

status command_up(arena *memory, int argc, char **argv) {
    log_set_service("up");
    supervisor_settings settings;
    TRY(read_settings(memory, argc, argv, &settings));
    SCOPED(supervisor_free) supervisor *services = NULL;
    TRY(supervisor_new(settings, &services));

    supervisor_ports ports = {0};
    SCOPED(status_release) status started = supervisor_start(services, &ports);
    if (started.reason == REASON_CANCELLED) {
        return OK;
    }
    REQUIRE(started.reason != REASON_MISCONFIGURED, MISCONFIGURED,
            "%s\nIts log line above says why. If a port is taken, Growler may be running already: "
            "stop it, or give --port and --grpc-port.",
            started.message);
    TRY(TAKE(started));
    announce(memory, &settings, ports);
    supervisor_run(services);
    return OK;
}
