/* `growler run`: all of Growler, for as long as one job takes. */
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/local/job.h"
#include "cli/local/service_settings.h"
#include "cli/usage.h"
#include "lib/base/log.h"
#include "lib/base/properties.h"
#include "lib/service/service.h"

#define NAME "growler run"
/* Not `default`, whose other settings in a user's .pyiceberg.yaml are for another server. */
#define PYICEBERG_SETTING(name) "PYICEBERG_CATALOG__GROWLER__" name

enum { DRAIN_MS_DEFAULT = 60000, DRAIN_MS_MAX = 86400000 };

static status read_settings(arena *memory, int argc, char **argv, supervisor_settings *out,
                            text_list *words) {
    *out = (supervisor_settings){.drain_ms = DRAIN_MS_DEFAULT};
    const flag flags[] = {
        {"drain-ms", "MS", "How long the stop may wait for the derived files that are due.",
         .integer = &out->drain_ms},
        {"auth", NULL, "Makes every call need an identity. The job's is $GROWLER_TOKEN.",
         .boolean = &out->exposed.authenticates},
    };
    const flags_command command = {
        .name = NAME,
        .summary = "Starts the services on free loopback ports, runs COMMAND with the variables\n"
                   "that point PyIceberg and `growler` at them, and ends as COMMAND does. Any\n"
                   "number of jobs may share a store.\n\n"
                   "Examples:\n"
                   "  growler run --store s3://bucket/lake -- python nightly.py",
        .flags = FLAG_LIST(flags),
        .operands = "-- COMMAND [ARGUMENT...]",
    };
    TRY(service_settings_read(memory, command, "warning", argc, argv, out, words));
    if (words->count == 0) {
        usage_exit(NAME, "give a command after `--`, such as: growler run -- python job.py");
    }
    if (out->drain_ms < 0 || out->drain_ms > DRAIN_MS_MAX) {
        usage_exit(NAME, "--drain-ms must be from 0 to %d", DRAIN_MS_MAX);
    }
    return OK;
}

/* A copy, since the supervisor erases the original. */
static properties copy_environment(arena *memory) {
    property *pairs = NULL;
    size_t count = 0;
    for (char **entry = environ; *entry != NULL; entry++) {
        char *name = arena_text(memory, *entry);
        char *sign = strchr(name, '=');
        if (sign != NULL) {
            *sign = '\0';
            ARENA_PUSH(memory, pairs, count, (property){name, sign + 1});
        }
    }
    return properties_from(memory, pairs, count);
}

/* A proxy cannot reach this machine's loopback, and HTTP clients would send it there. */
static const char *hosts_without_proxy(arena *memory, properties own) {
    static const char *const proxies[] = {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"};
    const char *lower = properties_get(own, "no_proxy");
    const char *hosts = text_is_empty(lower) ? properties_get(own, "NO_PROXY") : lower;
    for (size_t i = 0; i < COUNT_OF(proxies); i++) {
        if (!text_is_empty(properties_get(own, proxies[i]))) {
            return text_is_empty(hosts)     ? LOOPBACK_ADDRESS
                   : text_equal(hosts, "*") ? hosts
                                            : TEXT_CONCAT(memory, hosts, ",", LOOPBACK_ADDRESS);
        }
    }
    return lower;
}

static char **job_environment(arena *memory, properties own, bool authenticates,
                              supervisor_ports ports) {
    const char *uri =
        arena_printf(memory, "http://%s/iceberg", exposure_reached_at(memory, NULL, ports.http));
    properties all = properties_merge(
        memory, own,
        PROPERTIES(memory, {"PYICEBERG_DEFAULT_CATALOG", "growler"},
                   {PYICEBERG_SETTING("TYPE"), "rest"}, {PYICEBERG_SETTING("URI"), uri},
                   {"GROWLER_ADDRESS", exposure_reached_at(memory, NULL, ports.grpc)},
                   {"GROWLER_VENDOR_ADDRESS", exposure_reached_at(memory, NULL, ports.vendor)},
                   {"no_proxy", hosts_without_proxy(memory, own)},
                   /* For another server: these services speak no TLS. */
                   {"GROWLER_TLS_CA", NULL}, {"GROWLER_TLS_CERT", NULL}, {"GROWLER_TLS_KEY", NULL},
                   /* The services' own secrets. */
                   {SERVICE_TOKEN_VARIABLE, NULL}, {"GROWLER_WEBHOOK_TOKEN", NULL}));
    const char *token = properties_get(own, "GROWLER_TOKEN");
    if (authenticates && !text_is_empty(token)) {
        all = properties_merge(
            memory, all,
            PROPERTIES(memory, {PYICEBERG_SETTING("TOKEN"), text_trim(memory, token)}));
    }
    char **entries = ARENA_ARRAY(memory, char *, all.count + 1);
    for (size_t i = 0; i < all.count; i++) {
        entries[i] = arena_printf(memory, "%s=%s", all.items[i].key, all.items[i].value);
    }
    return entries;
}

static status run_job(arena *memory, supervisor_settings settings, text_list words, int *how) {
    properties own = copy_environment(memory);
    job_signals inherited = job_signals_of_process();
    SCOPED(supervisor_free) supervisor *services = NULL;
    TRY(supervisor_new(settings, &services));
    supervisor_ports ports = {0};
    SCOPED(status_release) status started = supervisor_start(services, &ports);
    if (started.reason == REASON_CANCELLED) {
        *how = W_EXITCODE(0, supervisor_stop_signal(services));
        return OK;
    }
    TRY(TAKE(started));
    supervisor_take_signals(services, job_passed_signals());
    pid_t keeper = 0;
    TRY(job_start(words, job_environment(memory, own, settings.exposed.authenticates, ports),
                  &inherited, &keeper));
    *how = supervisor_run_beside(services, keeper);
    /* The services may be killed at any moment, so a signal can cut the stop short. */
    sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
    return OK;
}

status command_run(arena *memory, int argc, char **argv) {
    log_set_service("run");
    supervisor_settings settings;
    text_list words;
    TRY(read_settings(memory, argc, argv, &settings, &words));
    int how = 0;
    TRY(run_job(memory, settings, words, &how));
    job_end_alike(how);
}
