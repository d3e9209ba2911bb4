#include "lib/service/flags.h"

#include "tests/unit/harness.h"

static struct {
    const char *store;
    int64_t count;
    int port;
    bool quiet;
} values;

static const flag flags[] = {
    {"store", "DIR", "Where state lives.", .text = &values.store, .required = true},
    {"count", "N", "How many.", .integer = &values.count},
    {"grpc-port", "PORT", "Where to serve.", .port = &values.port},
    {"quiet", NULL, "Say less.", .boolean = &values.quiet},
};
static const flags_command plain = {"growler up", "Starts it.", FLAG_LIST(flags), NULL};
static const flags_command with_operands = {"growler run", "Runs it.", FLAG_LIST(flags), "-- CMD"};
static flags_result parsed;

static status parse(arena *memory, const flags_command *command, const char *line) {
    values = (__typeof__(values)){.count = -1, .port = 8091};
    return flags_parse(memory, command, text_split(memory, line, ' '), &parsed);
}

TEST(flags_take_values_in_both_forms) {
    CHECK_OK(parse(memory, &plain, "--store=a=b --count -5 --grpc-port 0 --quiet"));
    CHECK_TEXT(values.store, "a=b");
    CHECK_INT(values.count, -5);
    CHECK_INT(values.port, 0);
    CHECK(values.quiet);
    CHECK_OK(parse(memory, &plain, "--store x --quiet --quiet=FALSE"));
    CHECK(!values.quiet);
    CHECK_INT(values.port, 8091);
}

TEST(usage_errors_name_their_cause) {
    static const struct {
        const char *line;
        const char *message;
    } cases[] = {
        {"--grpc_port=1", "unknown flag --grpc_port; did you mean --grpc-port?"},
        {"-store x", "did you mean --store?"},
        {"--zzzzzzzzzz", "unknown flag --zzzzzzzzzz"},
        {"--store", "--store needs a value"},
        {"--store=", "--store needs a value"},
        {"--store --quiet", "--store needs a value"},
        {"--grpc-port 65536", "a port from 0 to 65535, not `65536`"},
        {"--count 1x", "a whole number, not `1x`"},
        {"--quiet=maybe", "true or false"},
        {"--help=yes", "--help takes no value"},
        {"--store x extra", "unexpected argument `extra`"},
        {"--quiet", "--store is required"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_FAILS(parse(memory, &plain, cases[i].line), INVALID_ARGUMENT, cases[i].message);
    }
}

TEST(words_after_two_dashes_are_operands) {
    CHECK_OK(parse(memory, &with_operands, "first --store x -- python --help"));
    CHECK(!parsed.wants_help);
    CHECK_TEXT(text_join(memory, parsed.operands, " "), "first python --help");
    CHECK(parsed.operands.items[parsed.operands.count] == NULL);
}

TEST(help_wins_over_errors_and_shows_defaults) {
    CHECK_OK(parse(memory, &plain, "--grpc-port 1 --nonsense --help"));
    CHECK(parsed.wants_help);
    CHECK_TEXT(flags_help(memory, &plain), "Usage: growler up [FLAGS]\n\nStarts it.\n\nFlags:\n"
                                           "  --store DIR       Where state lives. Required.\n"
                                           "  --count N         How many.\n"
                                           "  --grpc-port PORT  Where to serve. Default: 8091\n"
                                           "  --quiet           Say less.\n"
                                           "  --config FILE     Settings as `name = value` lines. "
                                           "GROWLER_NAME overrides one.\n"
                                           "  --help            Print this help.\n"
                                           "  --version         Print the version.\n");
}
