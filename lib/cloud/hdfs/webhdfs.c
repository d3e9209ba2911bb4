#include "lib/cloud/hdfs/webhdfs.h"

#include "lib/cloud/aws/sigv4.h"
#include "lib/http/uri.h"
#include "lib/json/json.h"

const char *webhdfs_url(arena *memory, const char *endpoint, const char *path, properties query) {
    return arena_printf(memory, "%s/webhdfs/v1%s?%s", endpoint,
                        path[0] == '\0' ? "/" : uri_encode(memory, path, URI_KEEP_SLASH),
                        sigv4_query(memory, properties_without_nulls(memory, query)));
}

cloud_error webhdfs_error(arena *memory, const http_answer *answer) {
    json_t *reply = NULL;
    status_release(json_parse(memory, answer->body, &reply));
    const json_t *thrown = json_member(reply, "RemoteException");
    const char *name = json_string_value(json_member(thrown, "exception"));
    const char *message = json_string_value(json_member(thrown, "message"));
    return cloud_error_new(memory, answer->code, name == NULL ? "" : name,
                           message == NULL ? "" : message);
}

bool webhdfs_is_standby(cloud_error error) {
    /* A standby that is shown a token wraps the exception in another. */
    return strstr(error.summary, "StandbyException") != NULL ||
           text_equal(error.code, "ObserverRetryOnActiveException");
}
