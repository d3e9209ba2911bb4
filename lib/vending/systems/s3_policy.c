#include "lib/vending/systems/s3_policy.h"

#include <jansson.h>
#include <stdlib.h>

#include "lib/cloud/aws/s3_request.h"
#include "lib/vending/settings.h"

enum { POLICY_CHARACTERS_MAX = 2048 };

static const char *const read_actions[] = {"s3:GetObject", "s3:GetObjectVersion"};
static const char *const write_actions[] = {
    "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts"};

typedef struct {
    location *items;
    size_t count;
} folder_list;

/* Leaves out those that another contains, since room in a policy is short. */
static status outermost_folders(arena *memory, text_list urls, folder_list *out) {
    location *all = ARENA_ARRAY(memory, location, urls.count);
    for (size_t i = 0; i < urls.count; i++) {
        REQUIRE(text_is_valid(slice_of_text(urls.items[i])), INVALID_ARGUMENT,
                "Invalid location `%s`: it is not UTF-8", urls.items[i]);
        TRY(settings_parse_scope(memory, urls.items[i], &all[i]));
        TRY(status_wrap(s3_check_bucket(all[i].authority), "Invalid location `%s`", urls.items[i]));
    }
    for (size_t i = 0; i < urls.count; i++) {
        bool covered = false;
        for (size_t j = 0; j < urls.count; j++) {
            covered = covered || (location_contains(all[j], all[i]) &&
                                  (j < i || !location_contains(all[i], all[j])));
        }
        if (!covered) {
            ARENA_PUSH(memory, out->items, out->count, all[i]);
        }
    }
    return OK;
}

/* Other servers make up their own roles, and yet name buckets as AWS does. */
static const char *partition_of(arena *memory, const char *role) {
    text_list parts = text_split(memory, role == NULL ? "" : role, ':');
    const char *name = parts.count > 1 ? parts.items[1] : "";
    bool plain = name[strspn(name, "abcdefghijklmnopqrstuvwxyz-")] == '\0';
    return plain && text_starts_with(name, "aws-") ? name : "aws";
}

static void append_texts(json_t *array, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, json_string(texts[i]));
    }
}

static json_t *allow(json_t *actions, json_t *resources, json_t *condition) {
    return json_pack("{s:s, s:o, s:o, s:o*}", "Effect", "Allow", "Action", actions, "Resource",
                     resources, "Condition", condition);
}

static void allow_folders(json_t *statements, const char *partition, folder_list folders,
                          bool may_write) {
    json_t *objects = json_array();
    json_auto_t *prefixes_by_bucket = json_object();
    for (size_t i = 0; i < folders.count; i++) {
        SCOPED(arena_release) arena scratch = {0};
        const char *bucket =
            arena_printf(&scratch, "arn:%s:s3:::%s", partition, folders.items[i].authority);
        /* The slash keeps `orders` from opening `orders2`. */
        const char *pattern = arena_printf(&scratch, "%s/*", folders.items[i].path);
        json_array_append_new(objects, json_sprintf("%s%s", bucket, pattern));
        if (json_object_get(prefixes_by_bucket, bucket) == NULL) {
            json_object_set_new(prefixes_by_bucket, bucket, json_array());
        }
        json_array_append_new(json_object_get(prefixes_by_bucket, bucket),
                              json_string(pattern + 1));
    }
    json_t *actions = json_array();
    append_texts(actions, read_actions, COUNT_OF(read_actions));
    append_texts(actions, write_actions, may_write ? COUNT_OF(write_actions) : 0);
    json_array_append_new(statements, allow(actions, objects, NULL));

    json_t *buckets = json_array();
    const char *bucket = NULL;
    json_t *prefixes = NULL;
    json_object_foreach(prefixes_by_bucket, bucket, prefixes) {
        json_array_append_new(buckets, json_string(bucket));
        json_t *within = json_pack("{s:{s:O}}", "StringLike", "s3:prefix", prefixes);
        json_array_append_new(statements,
                              allow(json_string("s3:ListBucket"), json_string(bucket), within));
    }
    json_array_append_new(statements, allow(json_string("s3:GetBucketLocation"), buckets, NULL));
}

/* A session is the only way into a directory bucket, and it opens all of it. */
static json_t *allow_sessions(const char *partition, const char *bucket, bool may_write) {
    return allow(json_string("s3express:CreateSession"),
                 json_sprintf("arn:%s:s3express:*:*:bucket/%s", partition, bucket),
                 may_write
                     ? NULL
                     : json_pack("{s:{s:s}}", "StringEquals", "s3express:SessionMode", "ReadOnly"));
}

static json_t *allow_kms_key(const char *key, bool may_write) {
    return allow(json_pack("[s, s*]", "kms:Decrypt", may_write ? "kms:GenerateDataKey" : NULL),
                 json_string(key), NULL);
}

static status fill_statements(arena *memory, const s3_settings *settings, folder_list folders,
                              bool may_write, json_t *statements) {
    const char *partition = partition_of(memory, settings->role);
    folder_list scoped = {0};
    for (size_t i = 0; i < folders.count; i++) {
        location folder = folders.items[i];
        if (!s3_is_express(folder.authority)) {
            ARENA_PUSH(memory, scoped.items, scoped.count, folder);
            continue;
        }
        REQUIRE(settings->allows_unscoped_token, INVALID_ARGUMENT,
                "Invalid location `%s`: a token for S3 Express opens the whole bucket. Set "
                "`" S3_ALLOW_UNSCOPED_KEY "=true` if every caller may have that",
                location_format(memory, folder));
        json_array_append_new(statements, allow_sessions(partition, folder.authority, may_write));
    }
    if (scoped.count > 0) {
        allow_folders(statements, partition, scoped, may_write);
    }
    if (settings->kms_key != NULL) {
        json_array_append_new(statements, allow_kms_key(settings->kms_key, may_write));
    }
    return OK;
}

status s3_policy(arena *memory, const s3_settings *settings, text_list locations, bool may_write,
                 const char **out) {
    folder_list folders = {0};
    TRY(outermost_folders(memory, locations, &folders));
    REQUIRE(folders.count > 0, INVALID_ARGUMENT, "a credential needs a location");
    json_auto_t *policy = json_pack("{s:s, s:[]}", "Version", "2012-10-17", "Statement");
    TRY(fill_statements(memory, settings, folders, may_write,
                        json_object_get(policy, "Statement")));
    /* STS takes no character past U+00FF, but does take JSON's escapes. */
    char *text = json_dumps(policy, JSON_COMPACT | JSON_ENSURE_ASCII);
    ASSERT(text != NULL);
    *out = arena_defer(memory, free, text);
    REQUIRE(strlen(text) <= POLICY_CHARACTERS_MAX, LIMIT_EXCEEDED,
            "the policy for `%s` would have %zu characters, and STS allows %d: use shorter or "
            "fewer locations",
            locations.items[0], strlen(text), POLICY_CHARACTERS_MAX);
    return OK;
}
