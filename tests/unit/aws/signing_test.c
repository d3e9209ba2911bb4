/* The expected signatures were computed by botocore. */
#include "lib/cloud/aws/s3_request.h"
#include "lib/cloud/endpoint.h"
#include "tests/unit/harness.h"

#define TIME_MS 1709251199000 /* 2024-02-29T23:59:59Z */

static const aws_key key = {"TESTKEYID", "test/secret+key", NULL};
static const s3_site aws = {.region = "eu-west-1"};
static const s3_site local = {"http://127.0.0.1:9000", "eu-west-1", true};

static const char *signature_of(signed_request request) {
    return strrchr(properties_get(request.headers, "authorization"), '=') + 1;
}

static storage_request get(arena *memory, const char *bucket, const char *path) {
    return (storage_request){
        "GET", {"s3", bucket, path}, .payload_sha256 = sigv4_payload_hash(memory, (slice){0})};
}

TEST(signs_awkward_keys_as_botocore_does) {
    static const struct {
        const char *path;
        const char *encoded;
        const char *signature;
    } cases[] = {
        {"/plain", "/plain", "3a4c0854298dba49019200518dbd0f7b23d1fa96f4b374f12c88ede9ca77e94f"},
        {"/dt=2024-01-01/a b+c.parquet", "/dt%3D2024-01-01/a%20b%2Bc.parquet",
         "5815f4e732570cd400f4c59f881038527c7d6d6c5af5748405c9138ea26f04ce"},
        {"/100%/%2F&?#", "/100%25/%252F%26%3F%23",
         "95e08dc70968225b336fed441aec275e7824183193dc2f9eac02e5ec049d18f4"},
        {"/naïve/表🍺", "/na%C3%AFve/%E8%A1%A8%F0%9F%8D%BA",
         "17f91568f0591f53cd4c3d2438e417abbaf57980f20ee463c29be54cb7d8b2d8"},
        {"/a//b~!*'()$,;:@", "/a//b~%21%2A%27%28%29%24%2C%3B%3A%40",
         "e6ff138bf106a7ff881e8751ff3c9463bdeb8a0da385e64f72a634f0bf050969"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        storage_request request = get(memory, "lake", cases[i].path);
        signed_request out;
        CHECK_OK(s3_sign(memory, &aws, &key, &request, TIME_MS, &out));
        CHECK_TEXT(out.url, arena_printf(memory, "https://lake.s3.eu-west-1.amazonaws.com%s",
                                         cases[i].encoded));
        CHECK_TEXT(signature_of(out), cases[i].signature);
    }
}

TEST(signs_a_conditional_write_with_a_session_token_under_a_base_path) {
    storage_request request = {
        "PUT",
        {"s3", "lake", "/root"},
        .headers = PROPERTIES(memory, {"if-match", "\"e1\""}, {"content-type", " a/b;   c=d "}),
        .payload_sha256 = sigv4_payload_hash(memory, slice_of_text("hello")),
    };
    s3_site site = {"http://127.0.0.1:9000/base", "eu-west-1", true};
    signed_request out;
    CHECK_OK(
        s3_sign(memory, &site, &(aws_key){key.id, key.secret, "to/ken="}, &request, TIME_MS, &out));
    CHECK_TEXT(out.url, "http://127.0.0.1:9000/base/lake/root");
    CHECK_TEXT(properties_get(out.headers, "authorization"),
               "AWS4-HMAC-SHA256 Credential=TESTKEYID/20240229/eu-west-1/s3/aws4_request, "
               "SignedHeaders=content-type;host;if-match;x-amz-content-sha256;x-amz-date;"
               "x-amz-security-token, "
               "Signature=f1309937c2d0b729d567b4ab9eb0534d75822fc26dcbe13aeb609f1dcb47773c");
}

TEST(a_listing_takes_its_prefix_from_the_location) {
    storage_request request = get(memory, "lake", "/x y");
    request.query = PROPERTIES(memory, {"list-type", "2"}, {"continuation-token", "a/b+="});
    request.is_listing = true;
    signed_request out;
    CHECK_OK(s3_sign(memory, &local, &key, &request, TIME_MS, &out));
    CHECK_TEXT(
        out.url,
        "http://127.0.0.1:9000/lake?continuation-token=a%2Fb%2B%3D&list-type=2&prefix=x%20y%2F");
    CHECK_TEXT(signature_of(out),
               "cf275f972ca15a8eac6da6d2ce08bbf505325621d19a7bafbfff1c2b7c4e0206");
}

TEST(signs_a_form_for_sts) {
    sigv4_request request = {
        .service = "sts",
        .region = "eu-west-1",
        .method = "POST",
        .endpoint = endpoint_of_aws(memory, "sts", "eu-west-1"),
        .path = "/",
        .headers = PROPERTIES(memory, {"content-type", "application/x-www-form-urlencoded"}),
        .payload_sha256 = sigv4_payload_hash(memory, slice_of_text("Action=AssumeRole")),
        .time_ms = TIME_MS,
    };
    CHECK_TEXT(signature_of(sigv4_sign(memory, &key, &request)),
               "cc633856580cfe276a6143d082cc8732a41845f7ba039027b32e063f7d8ec754");
}

TEST(a_bucket_with_a_dot_goes_in_the_path) {
    storage_request request = get(memory, "my.lake", "/a");
    signed_request out;
    CHECK_OK(s3_sign(memory, &aws, &key, &request, TIME_MS, &out));
    CHECK_TEXT(out.url, "https://s3.eu-west-1.amazonaws.com/my.lake/a");
}

static status sign(arena *memory, storage_request request) {
    signed_request out;
    return s3_sign(memory, &local, &key, &request, TIME_MS, &out);
}

TEST(refuses_what_could_reach_past_the_location) {
    CHECK_FAILS(sign(memory, get(memory, "lake", "")), INVALID_ARGUMENT, "names a bucket");
    CHECK_FAILS(sign(memory, get(memory, "a@b:1", "/a")), INVALID_ARGUMENT, "not a bucket's name");
    CHECK_FAILS(sign(memory, get(memory, "..", "/a")), INVALID_ARGUMENT, "not a bucket's name");
    storage_request request = get(memory, "lake", "/a");
    request.query = PROPERTIES(memory, {"acl", ""});
    CHECK_FAILS(sign(memory, request), INVALID_ARGUMENT, "`acl`");
    request.query = PROPERTIES(memory, {"list-type", "2"}, {"prefix", ""});
    CHECK_FAILS(sign(memory, request), INVALID_ARGUMENT, "a listing, and nothing else");
    request.is_listing = true;
    CHECK_FAILS(sign(memory, request), INVALID_ARGUMENT, "`prefix`");
    request.query = PROPERTIES(memory, {"list-type", "2"});
    request.method = "DELETE";
    CHECK_FAILS(sign(memory, request), INVALID_ARGUMENT, "`DELETE`");
    request.query = (properties){0};
    request.is_listing = false;
    request.headers = PROPERTIES(memory, {"x-amz-copy-source", "other/key"});
    CHECK_FAILS(sign(memory, request), INVALID_ARGUMENT, "`x-amz-copy-source`");
    request.headers = PROPERTIES(memory, {"range", "bytes=0-\nhost:other"});
    CHECK_FAILS(sign(memory, request), INVALID_ARGUMENT, "`range`");
    request.headers = (properties){0};
    request.payload_sha256 = "UNSIGNED-PAYLOAD";
    CHECK_FAILS(sign(memory, request), INVALID_ARGUMENT, "hash");
}

TEST(reads_endpoints_as_people_type_them) {
    const char *endpoint = NULL;
    CHECK_OK(endpoint_parse(memory, " HTTP://127.0.0.1:9000//\r\n", &endpoint));
    CHECK_TEXT(endpoint, "http://127.0.0.1:9000");
    CHECK_FAILS(endpoint_parse(memory, "localhost:9000", &endpoint), INVALID_ARGUMENT, "http://");
    CHECK_FAILS(endpoint_parse(memory, "http://", &endpoint), INVALID_ARGUMENT, "host");
    CHECK_FAILS(endpoint_parse(memory, "http://u:p@host", &endpoint), INVALID_ARGUMENT, "no user");
    CHECK(endpoint_is_aws(memory, endpoint_of_aws(memory, "s3", "cn-north-1")));
    CHECK(!endpoint_is_aws(memory, "https://s3.amazonaws.com.example/a.amazonaws.com"));
}
