/* Filesets and models. */
#include "services/catalog/grpc/handlers.h"

static const reply_needs shown = {.metadata = true};

HANDLER(CreateFileset) {
    REQUIRE(in->fileset != NULL, INVALID_ARGUMENT, "`fileset` is missing");
    change_result result;
    TRY(COMMIT_ONE(CREATE_FILESET, create_fileset, in->fileset, shown, &result));
    out->fileset = result.fileset;
    return OK;
}

HANDLER(GetFileset) {
    return fileset_get(request, in->catalog, in->fileset, &out->fileset);
}

HANDLER(ListFilesets) {
    TRY(check_page_size(in->page_size));
    name_page page;
    TRY(fileset_list(request, in->catalog, PROTO_TEXTS(in, namespace_), PAGE_OF(in), &page));
    SET_PAGE(out, page);
    return OK;
}

HANDLER(CreateModel) {
    REQUIRE(in->model != NULL, INVALID_ARGUMENT, "`model` is missing");
    change_result result;
    TRY(COMMIT_ONE(CREATE_MODEL, create_model, in->model, shown, &result));
    out->model = result.model;
    return OK;
}

HANDLER(GetModel) {
    return model_get(request, in->catalog, in->model, &out->model);
}

HANDLER(ListModels) {
    TRY(check_page_size(in->page_size));
    name_page page;
    TRY(model_list(request, in->catalog, PROTO_TEXTS(in, namespace_), PAGE_OF(in), &page));
    SET_PAGE(out, page);
    return OK;
}

HANDLER(CreateModelVersion) {
    REQUIRE(in->model_version != NULL, INVALID_ARGUMENT, "`model_version` is missing");
    change_result result;
    TRY(COMMIT_ONE(CREATE_MODEL_VERSION, create_model_version, in->model_version, shown, &result));
    out->model_version = result.model_version;
    return OK;
}

HANDLER(GetModelVersion) {
    return model_version_get(request, in->catalog, in->name, &out->model_version);
}

HANDLER(ListModelVersions) {
    TRY(check_page_size(in->page_size));
    return model_version_list(request, in->catalog, in->model, PAGE_OF(in), out);
}

static const rpc_typed_method methods[] = {
    ROW(CreateFileset),      ROW(GetFileset),      ROW(ListFilesets),
    ROW(CreateModel),        ROW(GetModel),        ROW(ListModels),
    ROW(CreateModelVersion), ROW(GetModelVersion), ROW(ListModelVersions),
};

void add_asset_methods(rpc_server *server, core *catalogs) {
    rpc_server_add_typed(server, &api_catalog_service__descriptor, methods, COUNT_OF(methods),
                         catalogs);
}
