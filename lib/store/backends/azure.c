/* Azure Blob Storage as a store. A version is an ETag.
 *
 * An append blob is created empty, so one that is written in place would show an empty catalog for
 * a moment. It is staged beside its place instead, and renamed over it under the write's condition.
 * The vendor signs a rename only for an account with a hierarchical namespace, where it is atomic.
 */
#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/base/uuid.h"
#include "lib/cloud/azure/azure_error.h"
#include "lib/cloud/azure/file_io.h"
#include "lib/cloud/xml.h"
#include "lib/store/backend.h"
#include "lib/store/exchange.h"

#define STAGED_BLOCK_BYTES (4 * MIB)

/* Of a blob's 50,000 blocks, the rest are for staging it. */
enum { APPENDS_MAX = 49000 };

static const known_error errors[] = {
    {"BlobNotFound", ERROR_MISSING, NULL},
    {"PathNotFound", ERROR_MISSING, NULL},
    {"BlobAlreadyExists", ERROR_CONDITION, NULL},
    {"PathAlreadyExists", ERROR_CONDITION, NULL},
    /* Azure does not promise that a write which it answers so was dropped. */
    {"ServerBusy", ERROR_PASSING, NULL},
    {"ContainerNotFound", ERROR_OTHER, "create the container, or check its name"},
    {"AuthenticationFailed", ERROR_DEAD_TOKEN,
     "check this machine's clock, and the vendor's AZURE_STORAGE_KEY or the catalog's "
     "azure-storage-account-key"},
    {"AuthorizationFailure", ERROR_OTHER, "check the key, and the account's network rules"},
    {"AuthorizationPermissionMismatch", ERROR_OTHER,
     "check that the identity has the role Storage Blob Data Contributor there"},
    {"KeyBasedAuthenticationNotPermitted", ERROR_OTHER,
     "use an Entra identity in place of the key"},
};

static status sign_with_token(arena *memory, properties config, const storage_request *request,
                              signed_request *out) {
    azure_signer signer;
    TRY(azure_signer_from_config(memory, config, azure_place_of(memory, request->place), &signer));
    return azure_sign(memory, &signer, request, clock_wall_ms(), out);
}

static const store_dialect dialect = {
    .name = "Azure Storage",
    .endpoint_source = "the account's name, the vendor's AZURE_STORAGE_SERVICE_ENDPOINT or the "
                       "catalog's azure-storage-endpoint",
    .version_header = "etag",
    .read_error = azure_error,
    .errors = errors,
    .error_count = COUNT_OF(errors),
    .sign_with_token = sign_with_token,
};

static status azure_read(const store_access *access, location place, read_request request,
                         arena *memory, read_result *out) {
    properties usual = exchange_read_headers(memory, request);
    properties headers = properties_merge(
        memory, usual,
        PROPERTIES(memory, {"range", NULL}, {"x-ms-range", properties_get(usual, "range")}));
    exchange get = {&dialect, .request = {"GET", place, .headers = headers}};
    return exchange_read(access, memory, &get, request, out);
}

static exchange put_of(arena *memory, location place, const write_request *request,
                       properties headers) {
    property condition = request->kind == WRITE_CREATE
                             ? (property){"if-none-match", "*"}
                             : (property){"if-match", arena_text(memory, request->expected.text)};
    properties usual = PROPERTIES(memory, condition, {"content-type", "application/octet-stream"});
    return (exchange){
        &dialect, .request = {"PUT", place, .headers = properties_merge(memory, usual, headers)}};
}

static bool was_refused_as(const exchange *done, const char *code) {
    return done->error.code != NULL && text_equal(done->error.code, code);
}

static write_result append(const store_access *access, location place, write_request request) {
    SCOPED(arena_release) arena scratch = {0};
    const char *offset = arena_printf(&scratch, "%" PRIu64, request.offset);
    exchange put = put_of(&scratch, place, &request,
                          PROPERTIES(&scratch, {"x-ms-blob-condition-appendpos", offset}));
    put.request.query = PROPERTIES(&scratch, {"comp", "appendblock"});
    write_result result = exchange_write(access, &scratch, &put, request);
    result.needs_replace = put.answer.code == 413 || was_refused_as(&put, "InvalidBlobType") ||
                           was_refused_as(&put, "BlockCountExceedsLimit");
    return result;
}

static status stage(const store_access *access, arena *memory, location staged, slice bytes,
                    object_version *out) {
    write_request create = {.kind = WRITE_CREATE};
    exchange put =
        put_of(memory, staged, &create, PROPERTIES(memory, {"x-ms-blob-type", "AppendBlob"}));
    write_result last = exchange_write(access, memory, &put, create);
    for (size_t at = 0; last.outcome == WRITE_APPLIED && at < bytes.size;
         at += STAGED_BLOCK_BYTES) {
        slice block = slice_part(bytes, at, MIN(bytes.size - at, STAGED_BLOCK_BYTES));
        last =
            append(access, staged, (write_request){WRITE_APPEND, last.version, at, .bytes = block});
    }
    TRY(status_wrap(last.cause, "staging failed"));
    /* Nobody else knows its name, so it met an earlier copy of itself. */
    REQUIRE(last.outcome == WRITE_APPLIED, STORAGE_UNAVAILABLE, "staging lost an answer");
    *out = last.version;
    return OK;
}

static status azure_remove(const store_access *access, location place) {
    SCOPED(arena_release) arena scratch = {0};
    return exchange_remove(access, &scratch, &(exchange){&dialect, .request = {"DELETE", place}});
}

static write_result stage_and_rename(const store_access *access, location place,
                                     write_request request) {
    SCOPED(arena_release) arena scratch = {0};
    uuid_text id = uuid_format(uuid_random());
    location staged = azure_staged_location(&scratch, place, id.text);
    object_version version = {0};
    write_result result = {WRITE_FAILED,
                           .cause = stage(access, &scratch, staged, TAKE(request.bytes), &version)};
    if (!failed(result.cause)) {
        exchange put = put_of(&scratch, place, &request,
                              PROPERTIES(&scratch, {AZURE_RENAME_HEADER, id.text},
                                         {"x-ms-source-if-match", version.text}));
        put.kept_version = version.text;
        result = exchange_write(access, &scratch, &put, request);
    }
    if (result.outcome != WRITE_APPLIED) {
        log_failure("removing a staged blob", azure_remove(access, staged));
    }
    return result;
}

static write_result azure_write(const store_access *access, location place, write_request request) {
    if (request.kind == WRITE_APPEND) {
        return append(access, place, request);
    }
    if (request.appendable) {
        return stage_and_rename(access, place, request);
    }
    SCOPED(arena_release) arena scratch = {0};
    exchange put =
        put_of(&scratch, place, &request, PROPERTIES(&scratch, {"x-ms-blob-type", "BlockBlob"}));
    write_result result = exchange_write(access, &scratch, &put, request);
    /* Another replica has made it an append blob, and only a rename changes a blob's type. */
    if (result.outcome == WRITE_FAILED && was_refused_as(&put, "InvalidBlobType")) {
        status_release(result.cause);
        return stage_and_rename(access, place, request);
    }
    return result;
}

static properties page_query(arena *memory, size_t count, const char *token) {
    return PROPERTIES(memory, {"comp", "list"}, {"marker", token},
                      {"maxresults", arena_printf(memory, "%zu", count)});
}

static status read_page(arena *memory, slice body, listing_page *out) {
    xml_document page;
    TRY(xml_parse(memory, body, &page));
    REQUIRE(text_equal(page.root, "EnumerationResults"), INVALID_ARGUMENT, "it is a `%s`",
            page.root);
    for (size_t i = 0; i < page.count; i++) {
        property leaf = page.leaves[i];
        if (text_equal(leaf.key, "Name")) {
            ARENA_PUSH(memory, out->keys.items, out->keys.count, leaf.value);
        } else if (text_equal(leaf.key, "ResourceType") && text_equal(leaf.value, "directory") &&
                   out->keys.count > 0) {
            const char **name = &out->keys.items[out->keys.count - 1];
            *name = arena_printf(memory, "%s/", *name);
        }
    }
    const char *marker = xml_text(page, "NextMarker");
    out->next_token = marker[0] == '\0' ? NULL : marker;
    return OK;
}

static status azure_list(const store_access *access, location folder, size_t count_max,
                         arena *memory, text_list *out) {
    static const listing_dialect listing = {page_query, read_page};
    return exchange_list(access, &dialect, &listing, folder, count_max, memory, out);
}

/* A location does not show what kind of account it is in. */
static bool may_append(UNUSED location place) {
    return true;
}

const store_backend azure_backend = {
    .scheme = AZURE_SCHEME,
    .traits.append_count_max = APPENDS_MAX,
    .may_append = may_append,
    .read = azure_read,
    .write = azure_write,
    .remove = azure_remove,
    .list = azure_list,
};
