#include "lib/service/configuration.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/service/text_file.h"

#define PREFIX "GROWLER_"
#define FILE_VARIABLE PREFIX "CONFIG"
#define LIST_OF(array) ((text_list){array, COUNT_OF(array)})

/* Flags such as --force and --json are absent: they say what one run does, and must be typed. */
static const char *names[] = {
    /* Every service. */
    "store", "listen", "port", "grpc-port", "auth", "tls-cert", "tls-key", "tls-ca",
    "trusted-proxies", "identity-header", "service-ids", "audit-log", "log-level", "drain-ms",
    /* Finding each other. */
    "catalog-address", "vendor-address", "vendor-port", "peers",
    /* The catalog. */
    "oidc-issuer", "oidc-audience", "oidc-jwks-url", "oidc-principal-claim", "oidc-groups-claim",
    "file-roots",
    /* The vendor. */
    "store-role", "sealing-key", "secrets-dir", "webhook-url", "webhook-schemes", "allowed-roles",
    "allowed-locations", "no-seccomp",
    /* The command. */
    "address", "metalake", "catalog", "token-file", "plaintext"};

/* Variables with no flag, since a command line is public. A file is not for them either. */
static const char *secret_names[] = {"token", "service-token", "webhook-token", "source-token",
                                     "source-credential"};

static const char *sections[] = {"catalog", "vendor", "compactor"};

/* They start all three services, and would otherwise pass over a section's `auth = true`. */
static const char *supervisors[] = {"growler up", "growler run"};

/* What Kubernetes gives each pod for a Service whose name begins with "growler". */
static const char *const service_links[] = {"*_SERVICE_HOST=*", "*_SERVICE_PORT*=*",
                                            "*_PORT=tcp://*", "*_PORT_[0-9]*_TCP*=*"};

bool configuration_has(const char *name) {
    return text_list_has(LIST_OF(names), name);
}

/* `GROWLER_GRPC_PORT`, `grpc_port` and `--grpc-port` are all `grpc-port`. */
static const char *name_from(arena *memory, const char *typed) {
    char *name = arena_text(memory, typed + strspn(typed, "-"));
    for (char *at = name; *at != '\0'; at++) {
        *at = (char)(*at == '_' ? '-' : tolower((uint8_t)*at));
    }
    return text_starts_with(name, "growler-") ? name + strlen(PREFIX) : name;
}

static const char *variable_from(arena *memory, const char *name) {
    char *variable = arena_printf(memory, PREFIX "%s", name);
    for (char *at = variable; *at != '\0'; at++) {
        *at = (char)(*at == '-' ? '_' : toupper((uint8_t)*at));
    }
    return variable;
}

bool configuration_owns_variable(arena *memory, const char *variable) {
    return text_equal(variable, FILE_VARIABLE) ||
           (text_starts_with(variable, PREFIX) && configuration_has(name_from(memory, variable)));
}

static status refuse_variable(arena *memory, const char *variable) {
    text_list known = {0};
    ARENA_PUSH(memory, known.items, known.count, CONFIGURATION_FLAG);
    for (size_t i = 0; i < COUNT_OF(names) + COUNT_OF(secret_names); i++) {
        ARENA_PUSH(memory, known.items, known.count,
                   i < COUNT_OF(names) ? names[i] : secret_names[i - COUNT_OF(names)]);
    }
    const char *nearest = text_nearest(name_from(memory, variable), known);
    REQUIRE(nearest != NULL, INVALID_ARGUMENT, "unknown setting %s in the environment; unset it",
            variable);
    return FAIL(INVALID_ARGUMENT, "unknown setting %s in the environment; did you mean %s?",
                variable, variable_from(memory, nearest));
}

static bool is_service_link(const char *entry) {
    for (size_t i = 0; i < COUNT_OF(service_links); i++) {
        if (fnmatch(service_links[i], entry, 0) == 0) {
            return true;
        }
    }
    return false;
}

/* Quotes outlive the shell's habit in a file, and in what `docker --env-file` makes of one. */
static const char *unquote(arena *memory, const char *value) {
    size_t size = strlen(value);
    bool is_quoted = size >= 2 && strchr("\"'", value[0]) != NULL && value[size - 1] == value[0];
    return is_quoted ? arena_printf(memory, "%.*s", (int)size - 2, value + 1) : value;
}

static status read_variable(arena *memory, const char *entry, setting_list *out) {
    size_t size = strcspn(entry, "=");
    if (!text_starts_with(entry, PREFIX) || entry[size] == '\0' || is_service_link(entry)) {
        return OK;
    }
    const char *variable = arena_printf(memory, "%.*s", (int)size, entry);
    const char *name = name_from(memory, variable);
    if (!configuration_has(name)) {
        bool is_known =
            text_equal(variable, variable_from(memory, name)) &&
            (text_equal(name, CONFIGURATION_FLAG) || text_list_has(LIST_OF(secret_names), name));
        return is_known ? OK : refuse_variable(memory, variable);
    }
    const char *value = unquote(memory, text_trim(memory, entry + size + 1));
    if (!text_is_empty(value)) {
        ARENA_PUSH(memory, out->items, out->count, ((setting){name, value, variable, false}));
    }
    return OK;
}

typedef struct {
    arena *memory;
    const char *reader;
    const char *section; /* NULL before the first. */
    text_list seen;      /* Each as "section name". */
    setting_list *out;
} file_reading;

/* A `#` begins a comment at the start of a line or after white space, outside a quoted value. */
static const char *without_comment(arena *memory, const char *line) {
    const char *from = line;
    const char *equals = line + strcspn(line, "=#");
    const char *value = *equals == '=' ? equals + 1 + strspn(equals + 1, " \t") : "";
    if ((*value == '"' || *value == '\'') && strchr(value + 1, *value) != NULL) {
        from = strchr(value + 1, *value);
    }
    const char *end = from;
    while (*end != '\0' && !(*end == '#' && (end == line || isspace((uint8_t)end[-1])))) {
        end++;
    }
    return text_trim(memory, arena_printf(memory, "%.*s", (int)(end - line), line));
}

static status read_section(file_reading *self, const char *line) {
    REQUIRE(text_ends_with(line, "]"), INVALID_ARGUMENT, "a section's name lacks its `]`");
    const char *inner = arena_printf(self->memory, "%.*s", (int)strlen(line) - 2, line + 1);
    self->section = name_from(self->memory, text_trim(self->memory, inner));
    REQUIRE(text_list_has(LIST_OF(sections), self->section), INVALID_ARGUMENT,
            "unknown section %s; there are [catalog], [vendor] and [compactor]", line);
    REQUIRE(!text_list_has(LIST_OF(supervisors), self->reader), INVALID_ARGUMENT,
            "%s is for a service that runs by itself; for `%s`, put every setting outside sections",
            line, self->reader);
    return OK;
}

static status check_name(arena *memory, const char *typed, const char *name) {
    REQUIRE(!text_list_has(LIST_OF(secret_names), name), INVALID_ARGUMENT,
            "`%s` is a secret, and comes only from the variable %s", typed,
            variable_from(memory, name));
    if (configuration_has(name)) {
        return OK;
    }
    const char *nearest = text_nearest(name, LIST_OF(names));
    REQUIRE(nearest != NULL, INVALID_ARGUMENT, "unknown setting `%s`", typed);
    return FAIL(INVALID_ARGUMENT, "unknown setting `%s`; did you mean `%s`?", typed, nearest);
}

/* No error repeats a line that is not understood, since it may hold a secret. */
static status read_line(file_reading *self, const char *typed_line, const char *origin) {
    arena *memory = self->memory;
    const char *line = without_comment(memory, typed_line);
    if (line[0] == '\0' || line[0] == ';') {
        return OK;
    }
    REQUIRE(strpbrk(line, "\r\v\f\x1b") == NULL, INVALID_ARGUMENT, "it has a control character");
    if (line[0] == '[') {
        return read_section(self, line);
    }
    const char *equals = line + strcspn(line, "=");
    const char *typed = text_trim(memory, arena_printf(memory, "%.*s", (int)(equals - line), line));
    REQUIRE(*equals == '=' && typed[0] != '\0' && strpbrk(typed, ": \t") == NULL, INVALID_ARGUMENT,
            "expected `name = value`");
    const char *name = name_from(memory, typed);
    TRY(check_name(memory, typed, name));
    /* A command such as `create-admin` would pass over it, and use the default store. */
    REQUIRE(self->section == NULL || !text_equal(name, "store"), INVALID_ARGUMENT,
            "the services share one `store`, so it goes above the sections");

    const char *quoted = text_trim(memory, equals + 1);
    REQUIRE(strspn(quoted, "\"'") == 0 || strchr(quoted + 1, quoted[0]) != NULL, INVALID_ARGUMENT,
            "the value's quote is not closed");

    const char *key = TEXT_CONCAT(memory, self->section == NULL ? "" : self->section, " ", name);
    REQUIRE(!text_list_has(self->seen, key), INVALID_ARGUMENT, "`%s` is set twice", typed);
    ARENA_PUSH(memory, self->seen.items, self->seen.count, key);
    if (self->section == NULL || text_equal(self->section, name_from(memory, self->reader))) {
        setting found = {name, unquote(memory, quoted), origin, self->section != NULL};
        ARENA_PUSH(memory, self->out->items, self->out->count, found);
    }
    return OK;
}

static status read_file(arena *memory, const char *reader, const char *path, setting_list *out) {
    const char *text = NULL;
    TRY(status_wrap(text_file_read(memory, path, &text), "cannot read the settings"));
    file_reading reading = {memory, reader, .out = out};
    /* A lone carriage return ends lines too, or the first comment would hide the rest. */
    text_list lines = text_split(memory, text, strchr(text, '\n') != NULL ? '\n' : '\r');
    for (size_t i = 0; i < lines.count; i++) {
        const char *origin = arena_printf(memory, "%s, line %zu", path, i + 1);
        TRY(status_wrap(read_line(&reading, lines.items[i], origin), "%s", origin));
    }
    return OK;
}

status configuration_read(arena *memory, const char *reader, const char *path, setting_list *out) {
    *out = (setting_list){0};
    if (path == NULL && getenv(FILE_VARIABLE) != NULL) {
        path = unquote(memory, text_trim(memory, getenv(FILE_VARIABLE)));
    }
    TRY(text_is_empty(path) ? OK : read_file(memory, reader, path, out));
    for (char **entry = environ; *entry != NULL; entry++) {
        TRY(read_variable(memory, *entry, out));
    }
    return OK;
}
