#include "lib/service/passed_flags.h"
#include "lib/service/service.h"
#include "lib/store/layout.h"
#include "services/catalog/console/console.h"
#include "services/catalog/gravitino_rest/gravitino_rest.h"
#include "services/catalog/grpc/grpc.h"
#include "services/catalog/iceberg_rest/iceberg_rest.h"

static const char *store;
static const char *vendor;
static catalog_options options;
static int http_port = 8090;
static int grpc_port = 8091;

static const flag flags[] = {
    {"store", "DIR|URL", "Where the catalogs are kept.", .text = &store, .required = true},
    {"port", "PORT", "Where to serve REST and the health probes.", .port = &http_port},
    {"grpc-port", "PORT", "Where to serve gRPC.", .port = &grpc_port},
    {"vendor-address", "HOST:PORT", "The vendor, which is needed to reach any cloud.",
     .text = &vendor},
};

static status check_ready(void *context) {
    return core_check_ready(context);
}

static http_routes dialect_of(core *catalogs, const http_server_request *request) {
    if (console_serves(request->path)) {
        return console_routes(catalogs);
    }
    return text_starts_with(request->path, GRAVITINO_ROOT_PATH) ? gravitino_rest_routes(catalogs)
                                                                : iceberg_rest_routes(catalogs);
}

static void handle(void *catalogs, const http_server_request *request, http_server_reply *reply) {
    dialect_of(catalogs, request).handle(catalogs, request, reply);
}

static void refuse(void *catalogs, const http_server_request *request, status why,
                   http_server_reply *reply) {
    dialect_of(catalogs, request).render_refusal(catalogs, request, why, reply);
}

static status read_settings(arena *memory, core_settings *out) {
    REQUIRE(options.oidc_issuer == NULL || exposure_of_process()->authenticates, MISCONFIGURED,
            "--oidc-issuer needs --auth");
    out->file_roots = text_split_list(memory, options.file_roots == NULL ? "" : options.file_roots);
    for (size_t i = 0; i < out->file_roots.count; i++) {
        const char **root = &out->file_roots.items[i];
        TRY(status_wrap(layout_store_url(memory, *root, root), "--file-roots"));
    }
    out->peers = text_split_list(memory, options.peers == NULL ? "" : options.peers);
    return oidc_new(memory,
                    (oidc_settings){options.oidc_issuer, options.oidc_audience,
                                    options.oidc_keys_url, options.oidc_principal_claim,
                                    options.oidc_groups_claim},
                    &out->issuer);
}

static status start(service *self) {
    const char *store_url = NULL;
    TRY(layout_store_url(self->memory, store, &store_url));
    cloud_client *cloud = cloud_client_new(vendor, self->token);
    SERVICE_DEFER(self, cloud_client_free, cloud);
    core_settings settings = {.service_token = self->token};
    core *catalogs = NULL;
    TRY(read_settings(self->memory, &settings));
    TRY(core_new(cloud, store_url, settings, &catalogs));
    SERVICE_DEFER(self, core_free, catalogs);

    catalog_grpc_add(self->grpc, catalogs, iceberg_rest_routes(catalogs));
    self->http = (http_routes){handle, refuse, catalogs};
    self->ready = (readiness){check_ready, catalogs};
    return OK;
}

int main(int argc, char **argv) {
    SCOPED(arena_release) arena memory = {0};
    service_definition catalog = {
        "catalog",
        "Serves and commits Growler's catalogs, over gRPC and REST.",
        flags_join(&memory, (flag_list)FLAG_LIST(flags), catalog_flags(&memory, &options)),
        &grpc_port,
        &http_port,
        start};
    return service_main(&catalog, argc, argv);
}
