/* Each test runs service_main in a child process. */
#include "lib/service/service.h"

#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/service/listener.h"
#include "tests/unit/harness.h"

static int grpc_port;
static int http_port;
static bool fails;
static const flag flags[] = {
    {"grpc-port", "PORT", "For gRPC.", .port = &grpc_port},
    {"port", "PORT", "For HTTP.", .port = &http_port},
    {"fail", NULL, "Fail to start.", .boolean = &fails},
};

static void say_released(const char *token) {
    (void)fprintf(stderr, "released %s\n", token);
}

static status start(service *self) {
    REQUIRE(!fails, STORAGE_UNAVAILABLE, "no such\nbucket");
    SERVICE_DEFER(self, say_released, (void *)self->token);
    return OK;
}

typedef struct {
    pid_t id;
    FILE *output; /* Its standard output and standard error. */
} child;

static child launch(arena *memory, const char *arguments) {
    int ends[2];
    CHECK_INT(pipe(ends), 0);
    pid_t id = fork();
    if (id == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        setenv(SERVICE_TOKEN_VARIABLE, "token", 1);
        const char *line = arena_printf(memory, "demo --ready-fd %d %s", ends[1], arguments);
        text_list words = text_split(memory, line, ' ');
        service_definition demo = {"demo",     "A demo.",  FLAG_LIST(flags),
                                   &grpc_port, &http_port, start};
        exit(service_main(&demo, (int)words.count, (char **)words.items));
    }
    close(ends[1]);
    return (child){id, fdopen(ends[0], "r")};
}

static const char *await_output(arena *memory, child running, int code) {
    char *text = ARENA_ARRAY(memory, char, KIB);
    text[fread(text, 1, KIB - 1, running.output)] = '\0';
    (void)fclose(running.output);
    int how = 0;
    CHECK_INT(waitpid(running.id, &how, 0), running.id);
    CHECK(WIFEXITED(how));
    CHECK_INT(WEXITSTATUS(how), code);
    return text;
}

static void check_ends(child running, int code, const char *output) {
    SCOPED(arena_release) arena scratch = {0};
    CHECK_TEXT(await_output(&scratch, running, code), output);
}

static void check_fails(arena *memory, const char *arguments, const char *message) {
    const char *output = await_output(memory, launch(memory, arguments), 1);
    CHECK_TEXT(strchr(output, '\n'), "\n");
    json_auto_t *line = json_loads(output, 0, NULL);
    CHECK(line != NULL);
    CHECK_TEXT(json_string_value(json_object_get(line, "level")), "error");
    CHECK_TEXT(json_string_value(json_object_get(line, "message")), message);
}

static void check_port_taken(const char *word, const char *prefix) {
    int64_t port = 0;
    CHECK(text_starts_with(word, prefix) && text_to_int64(word + strlen(prefix), &port));
    CHECK_FAILS(listener_open("a test", (int)port, &(listener){0}), MISCONFIGURED, "in use");
}

TEST(a_service_announces_its_ports_and_stops_on_a_signal) {
    const int signals[] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        child running = launch(memory, "--port 0");
        char line[KIB];
        CHECK(fgets(line, sizeof line, running.output) != NULL);
        text_list words = text_split(memory, line, ' ');
        CHECK_INT(words.count, 3);
        CHECK_TEXT(words.items[0], "ready");
        check_port_taken(words.items[1], "grpc=");
        check_port_taken(words.items[2], "http=");
        kill(running.id, signals[i]);
        check_ends(running, 0, "released token\n");
    }
}

TEST(a_failure_to_start_is_one_line) {
    check_fails(memory, "--fail", "no such\nbucket");
    check_fails(memory, "--ready-fd 900", "--ready-fd 900 is not an open descriptor");
    check_fails(memory, "--start-fd 900", "--start-fd 900 is not open for reading");
}

TEST(a_port_in_use_is_reported_before_the_service_starts) {
    listener taken;
    CHECK_OK(listener_open("a test", 0, &taken));
    const char *cause =
        arena_printf(memory, "127.0.0.1:%d: the port is already in use", taken.port);
    check_fails(memory, arena_printf(memory, "--port %d", taken.port),
                arena_printf(memory, "cannot serve HTTP on %s", cause));
    check_fails(memory, arena_printf(memory, "--grpc-port %d", taken.port),
                arena_printf(memory, "cannot serve gRPC on %s", cause));
    close(taken.descriptor);
}

TEST(version_and_usage_errors_exit_at_once) {
    check_ends(launch(memory, "--version"), 0, "growler-demo 0.1.0\n");
    check_ends(launch(memory, "--prot 1"), EXIT_USAGE,
               "growler-demo: unknown flag --prot; did you mean --port?\n"
               "See `growler-demo --help`.\n");
}
