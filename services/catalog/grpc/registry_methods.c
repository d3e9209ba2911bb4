/* Metalakes and catalogs. */
#include "services/catalog/grpc/handlers.h"

HANDLER(CreateMetalake) {
    return metalake_create(request, in, &out->metalake);
}

HANDLER(GetMetalake) {
    return metalake_get(request, in->metalake, &out->metalake);
}

HANDLER(ListMetalakes) {
    TRY(check_page_size(in->page_size));
    return metalake_list(request, PAGE_OF(in), out);
}

HANDLER(UpdateMetalake) {
    return metalake_update(request, in, &out->metalake);
}

HANDLER(DropMetalake) {
    return metalake_drop(request, in);
}

HANDLER(CreateCatalog) {
    return catalog_create(request, in, &out->catalog);
}

HANDLER(GetCatalog) {
    return catalog_get(request, in->catalog, &out->catalog);
}

HANDLER(ListCatalogs) {
    TRY(check_page_size(in->page_size));
    name_page page;
    TRY(catalog_list(request, in->metalake, PAGE_OF(in), &page));
    SET_PAGE(out, page);
    return OK;
}

HANDLER(UpdateCatalog) {
    return catalog_update(request, in, &out->catalog);
}

HANDLER(RenameCatalog) {
    return catalog_rename(request, in);
}

HANDLER(DropCatalog) {
    return catalog_drop(request, in);
}

static const rpc_typed_method methods[] = {
    ROW(CreateMetalake), ROW(GetMetalake),   ROW(ListMetalakes), ROW(UpdateMetalake),
    ROW(DropMetalake),   ROW(CreateCatalog), ROW(GetCatalog),    ROW(ListCatalogs),
    ROW(UpdateCatalog),  ROW(RenameCatalog), ROW(DropCatalog),
};

void add_registry_methods(rpc_server *server, core *catalogs) {
    rpc_server_add_typed(server, &api_catalog_service__descriptor, methods, COUNT_OF(methods),
                         catalogs);
}
