/* The catalog properties that Growler itself acts on. docs/configuration.md describes each. */
#pragma once

#include "lib/base/properties.h"

typedef enum { DERIVE_IN_BACKGROUND, DERIVE_ON_LOAD } derive_policy;

/* All of one type, so that one table describes them and memcmp compares them. */
typedef struct {
    int64_t append_count_max;
    int64_t append_size_max;
    int64_t request_retention_ms;
    int64_t throttle_wait_min_ms;
    int64_t inline_metadata;
    int64_t inline_manifests;
    int64_t inline_strict;
    int64_t inline_update_size_max;
    int64_t inline_codec;  /* A metadata_codec. */
    int64_t derived_files; /* A derive_policy. */
    int64_t read_staleness_max_ms;
    int64_t undrop_retention_ms;
    int64_t root_bytes_max; /* 0 leaves it to the kind of store. */
} catalog_settings;

/* What can't be read takes its default, so that stored properties always give settings. */
catalog_settings settings_from(properties all);

/* Refuses a bad value, or a `fileio.catalog.*` or `growler.*` key that isn't a setting, by name. */
MUST_USE status settings_check(properties all);
