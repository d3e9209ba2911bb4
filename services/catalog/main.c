#include "lib/service/service.h"
#include "lib/store/layout.h"
#include "services/catalog/grpc/grpc.h"
#include "services/catalog/iceberg_rest/iceberg_rest.h"

static const char *store;
static const char *vendor;
static int http_port = 8090;
static int grpc_port = 8091;

static const flag flags[] = {
    {"store", "DIR|URL", "Where the catalogs are kept.", .text = &store, .required = true},
    {"port", "PORT", "Where to serve Iceberg REST and the health probes.", .port = &http_port},
    {"grpc-port", "PORT", "Where to serve gRPC.", .port = &grpc_port},
    {"vendor", "HOST:PORT", "The vendor, which is needed to reach any cloud.", .text = &vendor},
};

static status check_ready(void *context) {
    return core_check_ready(context);
}

static status start(service *self) {
    const char *store_url = NULL;
    TRY(layout_store_url(self->memory, store, &store_url));
    cloud_client *cloud = cloud_client_new(vendor, self->token);
    SERVICE_DEFER(self, cloud_client_free, cloud);
    core *catalogs = NULL;
    TRY(core_new(cloud, store_url, &catalogs));
    SERVICE_DEFER(self, core_free, catalogs);

    catalog_grpc_add(self->grpc, catalogs);
    self->http = iceberg_rest_routes(catalogs);
    self->ready = (readiness){check_ready, catalogs};
    return OK;
}

int main(int argc, char **argv) {
    service_definition catalog = {
        "catalog",        "Serves and commits Growler's catalogs, over gRPC and Iceberg REST.",
        FLAG_LIST(flags), &grpc_port,
        &http_port,       start};
    return service_main(&catalog, argc, argv);
}
