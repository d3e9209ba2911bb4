/* Metalakes and catalogs. */
#include "services/catalog/grpc/handlers.h"

HANDLER(CreateMetalake) {
    return metalake_create(CORE, in, &out->metalake);
}

HANDLER(GetMetalake) {
    return metalake_get(CORE, in->metalake, &out->metalake);
}

HANDLER(ListMetalakes) {
    TRY(check_page_size(in->page_size));
    return metalake_list(CORE, PAGE_OF(in), out);
}

HANDLER(UpdateMetalake) {
    return metalake_update(CORE, in, &out->metalake);
}

HANDLER(DropMetalake) {
    return metalake_drop(CORE, in);
}

HANDLER(CreateCatalog) {
    return catalog_create(CORE, in, &out->catalog);
}

HANDLER(GetCatalog) {
    return catalog_get(CORE, in->catalog, &out->catalog);
}

HANDLER(ListCatalogs) {
    TRY(check_page_size(in->page_size));
    name_page page;
    TRY(catalog_list(CORE, in->metalake, PAGE_OF(in), &page));
    SET_PAGE(out, page);
    return OK;
}

HANDLER(UpdateCatalog) {
    return catalog_update(CORE, in, &out->catalog);
}

HANDLER(RenameCatalog) {
    return catalog_rename(CORE, in);
}

HANDLER(DropCatalog) {
    return catalog_drop(CORE, in);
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
