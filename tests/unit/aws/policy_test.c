#include "lib/vending/systems/s3_policy.h"
#include "lib/vending/vending.h"
#include "tests/unit/harness.h"

static const s3_settings plain = {.role = "arn:aws:iam::123456789012:role/lake"};

TEST(a_reader_gets_its_folder_and_no_more) {
    const char *urls[] = {"s3://data/orders/data", "s3a://data/orders/", "s3://data/orders"};
    const char *policy = NULL;
    CHECK_OK(s3_policy(memory, &plain, (text_list){urls, COUNT_OF(urls)}, false, &policy));
    CHECK_TEXT(
        policy,
        "{\"Version\":\"2012-10-17\",\"Statement\":["
        "{\"Effect\":\"Allow\",\"Action\":[\"s3:GetObject\",\"s3:GetObjectVersion\"],"
        "\"Resource\":[\"arn:aws:s3:::data/orders/*\"]},"
        "{\"Effect\":\"Allow\",\"Action\":\"s3:ListBucket\",\"Resource\":\"arn:aws:s3:::data\","
        "\"Condition\":{\"StringLike\":{\"s3:prefix\":[\"orders/*\"]}}},"
        "{\"Effect\":\"Allow\",\"Action\":\"s3:GetBucketLocation\","
        "\"Resource\":[\"arn:aws:s3:::data\"]}]}");
}

TEST(a_writer_gets_each_folder_in_the_roles_partition) {
    const char *urls[] = {"s3://data/表", "s3://other"};
    const char *policy = NULL;
    CHECK_OK(s3_policy(memory, &(s3_settings){.role = "arn:aws-cn:iam::1:role/r"},
                       (text_list){urls, 2}, true, &policy));
    CHECK(strstr(policy, "\"s3:PutObject\",\"s3:DeleteObject\",\"s3:AbortMultipartUpload\"") !=
          NULL);
    CHECK(strstr(policy, "[\"arn:aws-cn:s3:::data/\\u8868/*\",\"arn:aws-cn:s3:::other/*\"]") !=
          NULL);
}

TEST(refuses_locations_that_a_policy_could_misread) {
    const char *urls[] = {"s3://d/a*",     "s3://d/a?",  "s3://d/${x}", "s3://d/a'",
                          "s3://d/a\"",    "s3://d/a\\", "s3://d/a\n",  "s3://d/./a",
                          "s3://d/a/../b", "s3://*/a",   "s3://d:1/a",  "s3://d/\xff"};
    const char *policy = NULL;
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        CHECK_FAILS(s3_policy(memory, &plain, (text_list){&urls[i], 1}, true, &policy),
                    INVALID_ARGUMENT, "Invalid location");
    }
    const char *long_url = arena_printf(memory, "s3://d/%0900d", 1);
    CHECK_FAILS(s3_policy(memory, &plain, (text_list){&long_url, 1}, true, &policy), LIMIT_EXCEEDED,
                "STS allows 2048");
}

#define KMS_KEY "arn:aws:kms:us-east-1:123456789012:key/k1"

TEST(only_a_writer_may_make_data_keys) {
    const char *url = "s3://data/orders";
    const char *policy = NULL;
    s3_settings settings = {.kms_key = KMS_KEY};
    CHECK_OK(s3_policy(memory, &settings, (text_list){&url, 1}, false, &policy));
    CHECK(strstr(policy, "[\"kms:Decrypt\"],\"Resource\":\"" KMS_KEY "\"") != NULL);
    CHECK_OK(s3_policy(memory, &settings, (text_list){&url, 1}, true, &policy));
    CHECK(strstr(policy,
                 "[\"kms:Decrypt\",\"kms:GenerateDataKey\"],\"Resource\":\"" KMS_KEY "\"") != NULL);

    const char *wrong[] = {"*", "arn:aws:kms:us-east-1:1:key/*", "arn:aws:kms:us-east-1:1:alias/a"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        CHECK_FAILS(vending_check_properties(PROPERTIES(memory, {"s3-kms-key-arn", wrong[i]})),
                    INVALID_ARGUMENT, "`s3-kms-key-arn`");
    }
}

TEST(a_directory_bucket_is_opened_whole_and_only_on_request) {
    const char *url = "s3://data--use1-az4--x-s3/orders";
    const char *policy = NULL;
    CHECK_FAILS(s3_policy(memory, &plain, (text_list){&url, 1}, false, &policy), INVALID_ARGUMENT,
                "s3-allow-unscoped-token=true");
    CHECK_OK(s3_policy(memory, &(s3_settings){.allows_unscoped_token = true}, (text_list){&url, 1},
                       false, &policy));
    CHECK_TEXT(policy,
               "{\"Version\":\"2012-10-17\",\"Statement\":["
               "{\"Effect\":\"Allow\",\"Action\":\"s3express:CreateSession\","
               "\"Resource\":\"arn:aws:s3express:*:*:bucket/data--use1-az4--x-s3\","
               "\"Condition\":{\"StringEquals\":{\"s3express:SessionMode\":\"ReadOnly\"}}}]}");
}

TEST(a_scope_too_large_for_sts_is_refused_when_it_is_set) {
    const char *urls[] = {arena_printf(memory, "s3://d/%0500d", 1),
                          arena_printf(memory, "s3://d/%0500d", 2)};
    const char *providers[] = {"s3-token", "aws-irsa"};
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        properties catalog =
            PROPERTIES(memory, {"credential-providers", providers[i]}, {"s3-role-arn", plain.role});
        CHECK_OK(vending_check_scope(catalog, (text_list){urls, 1}));
        CHECK_FAILS(vending_check_scope(catalog, (text_list){urls, 2}), LIMIT_EXCEEDED,
                    "STS allows 2048");
    }
}
