/* https://prometheus.io/docs/instrumenting/exposition_formats/ */
#include <stdlib.h>

#include "lib/metrics/series.h"

static const metric dropped = {"growler_metric_recordings_dropped_total",
                               "Recordings that were lost because there were too many series.",
                               .kind = METRIC_COUNTER};

static int compare_series(const void *left_at, const void *right_at) {
    const series *left = *(const series *const *)left_at;
    const series *right = *(const series *const *)right_at;
    return left->of != right->of ? strcmp(left->of->name, right->of->name)
                                 : memcmp(left->key, right->key, sizeof left->key);
}

static void append_label(buffer *out, bool is_first, const char *name, const char *value) {
    buffer_printf(out, "%c%s=\"", is_first ? '{' : ',', name);
    for (; *value != '\0'; value++) {
        if (strchr("\\\"\n", *value) != NULL) {
            buffer_append_byte(out, '\\');
        }
        buffer_append_byte(out, *value == '\n' ? 'n' : (uint8_t)*value);
    }
    buffer_append_byte(out, '"');
}

/* `bound` is NULL but for a bucket. */
static void append_sample(buffer *out, const series *shown, const char *suffix, const char *bound,
                          const char *value) {
    buffer_append_text(out, shown->of->name);
    buffer_append_text(out, suffix);
    size_t count = 0;
    for (size_t at = 0; at < shown->key_size; at += strlen(shown->key + at) + 1, count++) {
        append_label(out, count == 0, shown->of->labels[count], shown->key + at);
    }
    if (bound != NULL) {
        append_label(out, count++ == 0, "le", bound);
    }
    buffer_printf(out, "%s %s\n", count > 0 ? "}" : "", value);
}

static const char *in_units(arena *memory, const metric *of, int64_t amount) {
    return of->per_unit == 0 ? text_from_int64(memory, amount)
                             : arena_printf(memory, "%.15g", (double)amount / (double)of->per_unit);
}

static void append_series(buffer *out, const series *shown) {
    SCOPED(arena_release) arena scratch = {0};
    const metric *of = shown->of;
    const char *amount = in_units(&scratch, of, atomic_load(&shown->amount));
    if (of->kind != METRIC_HISTOGRAM) {
        append_sample(out, shown, "", NULL, amount);
        return;
    }
    /* The count is summed from the buckets, so that the two agree while others record. */
    int64_t count = 0;
    for (size_t i = 0, last = series_bound_count(of); i <= last; i++) {
        count += atomic_load(&shown->buckets[i]);
        append_sample(out, shown, "_bucket",
                      i == last ? "+Inf" : in_units(&scratch, of, of->bounds[i]),
                      text_from_int64(&scratch, count));
    }
    append_sample(out, shown, "_sum", NULL, amount);
    append_sample(out, shown, "_count", NULL, text_from_int64(&scratch, count));
}

static void append_heading(buffer *out, const metric *of) {
    static const char *const kinds[] = {
        [METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge", [METRIC_HISTOGRAM] = "histogram"};
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", of->name, of->help, of->name,
                  kinds[of->kind]);
}

slice metrics_render(arena *memory) {
    SCOPED(arena_release) arena scratch = {0};
    const series **all = ARENA_ARRAY(&scratch, const series *, SERIES_MAX);
    size_t count = series_list(all);
    qsort(all, count, sizeof(const series *), compare_series);
    buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || all[i]->of != all[i - 1]->of) {
            append_heading(&out, all[i]->of);
        }
        append_series(&out, all[i]);
    }
    append_heading(&out, &dropped);
    append_series(&out, &(series){&dropped, .amount = series_dropped()});
    return arena_adopt(memory, &out);
}
