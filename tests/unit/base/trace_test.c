#include "lib/base/trace.h"

#include "lib/base/parallel.h"
#include "tests/unit/harness.h"

#define ID "12345678901234567890123456789abc"
#define SPAN "1234567890abcdef"
#define PARENT "00-" ID "-" SPAN "-01"

/* `headers` is `name:value` lines. */
static const trace *parse(arena *memory, const char *headers) {
    trace_headers seen = {0};
    text_list lines = text_split(memory, headers, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        slice line = slice_of_text(lines.items[i]);
        size_t colon = strcspn(lines.items[i], ":");
        trace_note_header(memory, &seen, slice_part(line, 0, colon), slice_from(line, colon + 1));
    }
    return trace_parse(memory, seen);
}

static const char *state_of(arena *memory, const char *header) {
    const trace *parsed =
        parse(memory, TEXT_CONCAT(memory, "traceparent:" PARENT "\ntracestate:", header));
    CHECK(parsed != NULL);
    return parsed->state == NULL ? "(none)" : parsed->state;
}

static const char *member(arena *memory, char key, int size) {
    return arena_printf(memory, "%c=%0*d", key, size - 2, 0);
}

TEST(a_valid_parent_is_passed_on_in_the_known_version) {
    const char *headers[] = {"traceparent:" PARENT, "accept:x\nTraceParent: \t" PARENT "\t ",
                             "traceparent:00-" ID "-" SPAN "-f9",
                             "traceparent:cc-" ID "-" SPAN "-01",
                             "traceparent:cc-" ID "-" SPAN "-01-what the future holds"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        harness_note("%s", headers[i]);
        const trace *parsed = parse(memory, headers[i]);
        CHECK(parsed != NULL && parsed->state == NULL);
        CHECK_TEXT(parsed->id, ID);
        CHECK_TEXT(parsed->parent, PARENT);
    }
    CHECK_TEXT(parse(memory, "traceparent:00-" ID "-" SPAN "-02")->parent, "00-" ID "-" SPAN "-02");
}

TEST(an_invalid_parent_is_ignored_with_its_state) {
    const char *parents[] = {"",
                             PARENT "-more",
                             PARENT "0",
                             PARENT "," PARENT,
                             PARENT "\ntraceparent:" PARENT,
                             "ff-" ID "-" SPAN "-01",
                             "0g-" ID "-" SPAN "-01",
                             "000-" ID "-" SPAN "-01",
                             "cc-" ID "-" SPAN "-01.more",
                             "cc-" ID "-" SPAN "-1",
                             "00-00000000000000000000000000000000-" SPAN "-01",
                             "00-12345678901234567890123456789ABC-" SPAN "-01",
                             "00-" ID "-0000000000000000-01",
                             "00-" ID "-1234567890abcde\"-01",
                             "00-" ID "_" SPAN "-01",
                             "00-" ID "-" SPAN "-0x"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        harness_note("%s", parents[i]);
        CHECK(parse(memory, TEXT_CONCAT(memory, "tracestate:a=1\ntraceparent:", parents[i])) ==
              NULL);
    }
    CHECK(parse(memory, "trace-parent:" PARENT) == NULL);
}

TEST(states_are_joined_in_order_and_an_invalid_one_is_dropped) {
    CHECK_TEXT(state_of(memory, "a=1 ,\t, 2@b/_-*= x~\nTRACESTATE:\ntracestate:c=3"),
               "a=1,2@b/_-*= x~,c=3");
    const char *invalid[] = {"",
                             "a",
                             "a=",
                             "=1",
                             "A=1",
                             "@a=1",
                             "a=1=2",
                             "a=1\t2",
                             "a=1,b=é",
                             "a =1",
                             member(memory, 'a', 259)};
    for (size_t i = 0; i < COUNT_OF(invalid); i++) {
        harness_note("%s", invalid[i]);
        CHECK_TEXT(state_of(memory, invalid[i]), "(none)");
    }
    const char *many = "k0=1";
    for (int i = 1; i < 32; i++) {
        many = arena_printf(memory, "%s,k%d=1", many, i);
    }
    CHECK_TEXT(state_of(memory, many), many);
    CHECK_TEXT(state_of(memory, TEXT_CONCAT(memory, many, ",z=1")), "(none)");
}

TEST(a_long_state_loses_its_long_members_and_then_its_last) {
    const char *full = TEXT_CONCAT(memory, member(memory, 'a', 258), ",", member(memory, 'b', 253));
    CHECK_TEXT(state_of(memory, full), full);
    CHECK_TEXT(state_of(memory, TEXT_CONCAT(memory, full, ",c=1")),
               TEXT_CONCAT(memory, member(memory, 'a', 258), ",c=1"));
    const char *four = TEXT_CONCAT(memory, member(memory, 'a', 127), ",", member(memory, 'b', 127),
                                   ",", member(memory, 'c', 127), ",", member(memory, 'd', 127));
    CHECK_TEXT(state_of(memory, TEXT_CONCAT(memory, four, ",e=1")), four);
}

static status check_trace(void *wanted, UNUSED size_t index) {
    REQUIRE(trace_current() == wanted, INTERNAL, "another trace");
    return OK;
}

TEST(a_started_trace_is_valid_and_lasts_for_its_scope_on_every_thread) {
    const trace *started = trace_start(memory);
    CHECK_TEXT(parse(memory, TEXT_CONCAT(memory, "traceparent:", started->parent))->id,
               started->id);
    CHECK(!text_equal(trace_start(memory)->id, started->id));
    {
        TRACE_SCOPE(started);
        CHECK_OK(parallel_for(100000, check_trace, (void *)started));
    }
    CHECK(trace_current() == NULL);
}
