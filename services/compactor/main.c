#include <sys/resource.h>

#include "lib/rpc/typed.h"
#include "lib/service/service.h"
#include "lib/store/layout.h"
#include "lib/vending/vending.h"
#include "services/compactor/compactor.h"
#include "services/compactor/compactor_descriptors.h"

static const char *store;
static const char *catalog = "127.0.0.1:8091";
static const char *vendor;
static int http_port = NO_PORT;
static int grpc_port = 8093;
static int64_t drain_ms;

static const flag flags[] = {
    {"store", "DIR|URL", "Where the catalogs are kept.", .text = &store, .required = true},
    MONITORING_PORT_FLAG(&http_port),
    {"grpc-port", "PORT", "Where to serve gRPC.", .port = &grpc_port},
    {"catalog-address", "HOST:PORT", "A catalog process, which installs checkpoints.",
     .text = &catalog},
    {"vendor-address", "HOST:PORT", "The vendor, which is needed to reach any cloud.",
     .text = &vendor},
    {"drain-ms", "MS", "How long a stop may wait for the derived files that are due.",
     .integer = &drain_ms},
};

static status list_roots(void *context, rpc_request *rpc, UNUSED const ApiListRootsRequest *in,
                         ApiListRootsResponse *out) {
    TRY(compactor_check_caller(context, rpc->call, rpc->memory, rpc->from));
    return compactor_list_roots(context, rpc->call, rpc->memory, out);
}

static status compact(void *context, rpc_request *rpc, const ApiCompactRequest *in,
                      ApiCompactResponse *out) {
    TRY(compactor_check_caller(context, rpc->call, rpc->memory, rpc->from));
    return compactor_compact(context, rpc->call, in->catalog, rpc->memory, &out->root);
}

static const rpc_typed_method methods[] = {RPC_METHOD(ListRoots, list_roots),
                                           RPC_METHOD(Compact, compact)};

static status start(service *self) {
    const char *store_url = NULL;
    TRY(layout_store_url(self->memory, store, &store_url));
    cloud_client *cloud = cloud_client_new(vendor, self->token);
    SERVICE_DEFER(self, cloud_client_free, cloud);
    rpc_channel *channel = rpc_channel_new(catalog, self->token);
    SERVICE_DEFER(self, rpc_channel_free, channel);
    compactor *worker = NULL;
    TRY(compactor_new(cloud, channel, store_url, &worker));
    SERVICE_DEFER(self, compactor_free, worker);
    compactor_drain_when_freed(worker, drain_ms);

    rpc_server_add_typed(self->grpc, &api_compactor_service__descriptor, methods, COUNT_OF(methods),
                         worker);
    rpc_server_describe(self->grpc, compactor_descriptors());
    return OK;
}

int main(int argc, char **argv) {
    /* Where it shares cores with a catalog process, commits come first. */
    enum { NICENESS = 10 };
    (void)setpriority(PRIO_PROCESS, 0, MAX(NICENESS, getpriority(PRIO_PROCESS, 0)));
    service_definition definition = {
        "compactor",      "Folds the logs of Growler's catalogs, and writes their derived files.",
        FLAG_LIST(flags), &grpc_port,
        &http_port,       start};
    return service_main(&definition, argc, argv);
}
