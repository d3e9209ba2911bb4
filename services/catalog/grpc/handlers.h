#pragma once

#include "lib/http/server.h"
#include "lib/rpc/typed.h"
#include "services/catalog/core/forwarding.h"

/* Before a handler. It does nothing unless the method is one that may be forwarded. */
void allow_forwarding(core_request request, const rpc_request *rpc);
/* core_finish, and then the answer of any replica that ran the commit. */
MUST_USE status finish_call(core_request request, status outcome, ProtobufCMessage *out);

/* Begins the handler of a unary method. Its body runs once `request` is authenticated. */
#define HANDLER(method)                                                                            \
    static status serve_##method(core_request request, rpc_request *rpc,                           \
                                 const Api##method##Request *in, Api##method##Response *out);      \
    static status handle_##method(void *context, rpc_request *rpc, const Api##method##Request *in, \
                                  Api##method##Response *out) {                                    \
        core_request request =                                                                     \
            core_request_new(context, rpc->call, rpc->memory, rpc->from, #method);                 \
        allow_forwarding(request, rpc);                                                            \
        status proven = core_authenticate(request);                                                \
        return finish_call(                                                                        \
            request, failed(proven) ? proven : serve_##method(request, rpc, in, out), &out->base); \
    }                                                                                              \
    static status serve_##method(core_request request, UNUSED rpc_request *rpc,                    \
                                 const Api##method##Request *in,                                   \
                                 UNUSED Api##method##Response *out)
#define ROW(method) RPC_METHOD(method, handle_##method)

/* Commits the one change `field`, for a request with `catalog` and `request_id`. */
#define COMMIT_ONE(KIND, field, value, needs, result)                    \
    catalog_commit_one(request, in->catalog, CHANGE(KIND, field, value), \
                       (commit_options){in->request_id, needs}, result)

enum { PAGE_SIZE_MAX = 1000 };

static inline status check_page_size(int32_t size) {
    REQUIRE(size >= 0, INVALID_ARGUMENT, "`page_size` cannot be negative, but is %d", size);
    return OK;
}

/* Of any list request. A size of 0, or past the limit, means the most. */
#define PAGE_OF(in)                                                                   \
    ((page_request){(in)->page_size > 0 ? MIN((size_t)(in)->page_size, PAGE_SIZE_MAX) \
                                        : PAGE_SIZE_MAX,                              \
                    (in)->page_token})

/* Of any list response that holds names. */
#define SET_PAGE(out, page) \
    (PROTO_SET_TEXTS(out, names, (page).names), (out)->next_page_token = (page).next_token)

void add_registry_methods(rpc_server *server, core *catalogs);
void add_object_methods(rpc_server *server, core *catalogs);
void add_asset_methods(rpc_server *server, core *catalogs);
void add_governance_methods(rpc_server *server, core *catalogs);
void add_maintenance_methods(rpc_server *server, core *catalogs);
void add_replica_methods(rpc_server *server, core *catalogs, http_routes rest);
