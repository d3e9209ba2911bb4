/* Alibaba Cloud OSS as a store for table files. A version is an ETag. */
#include "lib/cloud/oss/oss_request.h"
#include "lib/http/uri.h"
#include "lib/store/backend.h"
#include "lib/store/exchange.h"

#define CHECK_KEY(variable, property) \
    "check the vendor's " variable ", or the catalog's " property " if it has one"

static const known_error errors[] = {
    {"NoSuchKey", ERROR_MISSING, NULL},
    {"FileAlreadyExists", ERROR_CONDITION, NULL},
    {"RequestTimeout", ERROR_PASSING, NULL},
    {"NoSuchBucket", ERROR_OTHER, "create the bucket, or check its name"},
    {"InvalidAccessKeyId", ERROR_OTHER,
     CHECK_KEY("ALIBABA_CLOUD_ACCESS_KEY_ID", "oss-access-key-id")},
    {"SignatureDoesNotMatch", ERROR_OTHER,
     CHECK_KEY("ALIBABA_CLOUD_ACCESS_KEY_SECRET", "oss-secret-access-key")},
    {"SecurityTokenExpired", ERROR_OTHER, "check the vendor's ALIBABA_CLOUD_SECURITY_TOKEN"},
    {"AccessDenied", ERROR_OTHER,
     "check the region, and that the key may use oss:GetObject, oss:PutObject, oss:DeleteObject "
     "and oss:ListObjects there"},
    {"RequestTimeTooSkewed", ERROR_OTHER, "check this machine's clock"},
};

static const store_dialect dialect = {
    .name = "OSS",
    .endpoint_source = "the vendor's OSS_ENDPOINT or the catalog's oss-endpoint",
    .version_header = "etag",
    .read_error = cloud_error_from_xml,
    .errors = errors,
    .error_count = COUNT_OF(errors),
};

static status oss_read(const store_access *access, location place, read_request request,
                       arena *memory, read_result *out) {
    /* By default, a range past the end gives the whole object. */
    properties headers = properties_merge(memory, exchange_read_headers(memory, request),
                                          PROPERTIES(memory, {"x-oss-range-behavior", "standard"}));
    exchange get = {&dialect, .request = {"GET", place, .headers = headers}};
    return exchange_read(access, memory, &get, request, out);
}

static write_result oss_write(const store_access *access, location place, write_request request) {
    if (request.kind != WRITE_CREATE) {
        return (write_result){WRITE_FAILED, .cause = FAIL(UNIMPLEMENTED, "OSS " OSS_LACK)};
    }
    SCOPED(arena_release) arena scratch = {0};
    properties headers = PROPERTIES(&scratch, {"x-oss-forbid-overwrite", "true"},
                                    {"content-type", "application/octet-stream"});
    exchange put = {&dialect, .request = {"PUT", place, .headers = headers}};
    return exchange_write(access, &scratch, &put, request);
}

static status oss_remove(const store_access *access, location place) {
    SCOPED(arena_release) arena scratch = {0};
    return exchange_remove(access, &scratch, &(exchange){&dialect, .request = {"DELETE", place}});
}

/* Unlike S3, OSS encodes the token as it does the keys. */
static status read_page(arena *memory, slice body, listing_page *out) {
    TRY(s3_listing.read(memory, body, out));
    return out->next_token == NULL
               ? OK
               : uri_decode(memory, out->next_token, URI_KEEP_PLUS, &out->next_token);
}

static status oss_list(const store_access *access, location folder, size_t count_max, arena *memory,
                       text_list *out) {
    return exchange_list(access, &dialect, &(listing_dialect){s3_listing.query, read_page}, folder,
                         count_max, memory, out);
}

const store_backend oss_backend = {
    .scheme = "oss",
    .unfit_for_state = "it " OSS_LACK,
    .read = oss_read,
    .write = oss_write,
    .remove = oss_remove,
    .list = oss_list,
};
