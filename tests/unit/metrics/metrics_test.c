#include "lib/metrics/metrics.h"

#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/parallel.h"
#include "tests/unit/harness.h"

static const char *lines_with(arena *memory, const char *word) {
    text_list all = text_split(memory, arena_text_from(memory, metrics_render(memory)), '\n');
    text_list found = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (strstr(all.items[i], word) != NULL) {
            ARENA_PUSH(memory, found.items, found.count, all.items[i]);
        }
    }
    return text_join(memory, found, "\n");
}

TEST(a_counter_has_a_series_for_each_set_of_values) {
    static const metric pets = {"pets_total", "Pets.", METRIC_COUNTER, .labels = {"a", "b"}};
    metric_add(&pets, LABELS("xy", ""), 2);
    metric_add(&pets, LABELS("x", "y"), 0);
    metric_add(&pets, LABELS(arena_text(memory, "xy"), ""), INT64_C(1) << 60);
    metric_add(&pets, LABELS("\"\\", "\n"), 1);
    CHECK_TEXT(lines_with(memory, "pets_total"), "# HELP pets_total Pets.\n"
                                                 "# TYPE pets_total counter\n"
                                                 "pets_total{a=\"\\\"\\\\\",b=\"\\n\"} 1\n"
                                                 "pets_total{a=\"x\",b=\"y\"} 0\n"
                                                 "pets_total{a=\"xy\",b=\"\"} 1152921504606846978");
}

TEST(a_gauge_shows_its_last_amount_in_its_unit) {
    static const metric when = {"when_seconds", "When.", METRIC_GAUGE, .per_unit = MILLISECONDS};
    metric_set(&when, NO_LABELS, 1);
    metric_set(&when, NO_LABELS, 1798565234567);
    CHECK_TEXT(lines_with(memory, "when_seconds 1"), "when_seconds 1798565234.567");
}

TEST(a_bucket_counts_all_up_to_and_including_its_bound) {
    static const metric waits = {"wait_seconds", "Waits.", METRIC_HISTOGRAM,
                                 .per_unit = MICROSECONDS, .bounds = {250, 1000000}};
    const int64_t amounts[] = {0, 250, 251, 1000001};
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        metric_observe(&waits, NO_LABELS, amounts[i]);
    }
    CHECK_TEXT(lines_with(memory, "wait_seconds_"), "wait_seconds_bucket{le=\"0.00025\"} 2\n"
                                                    "wait_seconds_bucket{le=\"1\"} 3\n"
                                                    "wait_seconds_bucket{le=\"+Inf\"} 4\n"
                                                    "wait_seconds_sum 1.000502\n"
                                                    "wait_seconds_count 4");
}

static const metric shared = {"shared_total", "Shared.", METRIC_COUNTER, .labels = {"n"}};

static status add_to_each(UNUSED void *context, UNUSED size_t index) {
    SCOPED(arena_release) arena scratch = {0};
    for (int i = 0; i < 10000; i++) {
        metric_add(&shared, LABELS(text_from_int64(&scratch, i % 100)), 1);
    }
    return OK;
}

TEST(threads_that_race_lose_nothing_and_a_full_table_says_what_it_drops) {
    CHECK_OK(parallel_for(16, add_to_each, NULL));
    CHECK_INT(text_split(memory, lines_with(memory, "shared_total{"), '\n').count, 100);
    CHECK_INT(text_split(memory, lines_with(memory, "\"} 1600"), '\n').count, 100);
    CHECK(text_ends_with(lines_with(memory, "dropped_total"), "_total 0"));

    /* In a child, since a full table stays full. */
    pid_t child = fork();
    if (child == 0) {
        for (int i = 100; i < 10000; i++) {
            metric_add(&shared, LABELS(text_from_int64(memory, i)), 1);
        }
        metric_add(&shared, LABELS("7"), 1);
        _exit(text_ends_with(lines_with(memory, "dropped_total"), "_total 0") ||
              !text_equal(lines_with(memory, "n=\"7\""), "shared_total{n=\"7\"} 1601"));
    }
    int how = -1;
    CHECK_INT(waitpid(child, &how, 0), child);
    CHECK_INT(how, 0);
}
