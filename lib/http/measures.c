#include "lib/http/measures.h"

#include "lib/metrics/metrics.h"
#include "lib/metrics/process.h"
#include "lib/service/overload.h"

static const metric requests = {"growler_http_requests_total", "HTTP requests that were answered.",
                                METRIC_COUNTER,
                                .labels = {"api", "method", "route", "code", "reason"}};
static const metric durations = {"growler_http_request_duration_seconds",
                                 "From an HTTP request's first line until its reply is ready.",
                                 METRIC_OF_DURATIONS, .labels = {"api", "method", "route"}};

/* A client may send any word. */
static const char *known_method(const char *method) {
    static const char *known[] = {"GET", "POST", "HEAD", "PUT", "DELETE", "PATCH"};
    return text_list_has((text_list){known, COUNT_OF(known)}, method) ? method : "other";
}

void measure_request(const char *method, const http_server_reply *reply, int64_t began_us) {
    const char *api = reply->labels.api == NULL ? "none" : reply->labels.api;
    const char *route = reply->labels.route == NULL ? "none" : reply->labels.route;
    const char *verb = known_method(method);
    char digits[24] = {0};
    const char *code = text_spell_int64(&digits[sizeof digits - 1], reply->code);
    metric_add(&requests, LABELS(api, verb, route, code, reason_name(reply->labels.outcome)), 1);
    metric_observe_since(&durations, LABELS(api, verb, route), began_us);
    overload_note(reply->labels.outcome);
}

void answer_scrape(arena *memory, http_server_reply *reply) {
    process_metrics_refresh();
    reply->content_type = METRICS_CONTENT_TYPE;
    reply->body = metrics_render(memory);
}
