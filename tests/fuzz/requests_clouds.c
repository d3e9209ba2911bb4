/* The S3 requests that engines want signed, and the clouds' replies. */
#include "lib/cloud/aws/s3_client_request.h"
#include "lib/cloud/azure/azure_error.h"
#include "lib/cloud/google/error.h"
#include "lib/cloud/hdfs/site.h"
#include "lib/cloud/hdfs/webhdfs.h"
#include "lib/cloud/xml.h"
#include "tests/fuzz/requests.h"

#define ENDPOINT "https://s3.example"

/* Whatever is signed names an object of the table, a listing of its folder, or a batch delete. */
static void check_within_table(const storage_request *request, const char *url) {
    const char *path = url + strlen(ENDPOINT);
    CHECK(text_starts_with(url, ENDPOINT "/bucket"));
    CHECK(strstr(path, "/../") == NULL && !text_ends_with(path, "/.."));
    if (request->is_listing) {
        CHECK(text_starts_with(properties_get(request->query, "prefix"), "table/"));
    } else if (properties_get(request->query, "delete") == NULL) {
        CHECK(text_starts_with(path, "/bucket/table/"));
    }
}

/* The method, the URI and the body on a line each, then headers' names and values. */
void try_signing_request(arena *memory, slice input) {
    const char **lines = fuzz_lines(memory, input, 3);
    const s3_client_scope scope = {{ENDPOINT, "eu-west-1", .path_style = true},
                                   {(const char *[]){"s3://bucket/table"}, 1},
                                   .may_write = input.size % 4 != 0};
    s3_client_request request = {lines[0], lines[1], fuzz_pairs(memory, lines + 3), lines[2]};
    storage_request admitted;
    signed_request result;
    if (accepted(s3_client_request_admit(memory, &scope, &request, &admitted)) &&
        accepted(s3_sign(memory, &scope.site, &(aws_key){"id", "secret", NULL}, &admitted, 0,
                         &result))) {
        CHECK(scope.may_write || text_equal(lines[0], "GET") || text_equal(lines[0], "HEAD"));
        check_within_table(&admitted, result.url);
    }
}

void try_cloud_reply(arena *memory, slice input) {
    static cloud_error (*const readers[])(arena *, const http_answer *) = {
        cloud_error_from_xml, azure_error, google_error, webhdfs_error};
    const http_answer answer = {.code = 403, .body = arena_copy(memory, input)};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        cloud_error error = readers[i](memory, &answer);
        CHECK(error.code != NULL && !text_is_empty(error.summary));
    }
    xml_document document;
    if (accepted_as_argument(xml_parse(memory, input, &document))) {
        CHECK(text_is_valid(slice_of_text(xml_text(document, "Key"))));
    }
    hadoop_site site = {0};
    if (accepted(hadoop_site_add(memory, input, &site))) {
        accepted(hadoop_site_name_nodes(memory, &site, "", &(text_list){0}));
        accepted(hadoop_site_name_nodes(memory, &site, "node:8020", &(text_list){0}));
    }
}

#define SETTING(name, value) "<property><name>" name "</name><value>" value "</value></property>"

void seed_clouds(void) {
    static const char *const seeds[] = {
        "sGET\n" ENDPOINT "/bucket/table/a%20b?partNumber=1\n\nx-amz-te\nappend-md5",
        "sGET\nhttps://bucket.s3.example:443/?list-type=2&prefix=table%2F\n",
        "sPUT\n" ENDPOINT "/bucket/table/b\n\nx-amz-copy-source\nbucket/table/a?versionId=1",
        "sPOST\n" ENDPOINT "/bucket?delete\n<Delete><Object><Key>table/a&amp;b</Key></Object>"
        "<Quiet>true</Quiet></Delete>",
        "x<?xml version='1.0'?><Error><Code>NoSuchKey</Code><Message>a\nb</Message></Error>",
        "x<ListBucketResult><Contents><Key>a&#233;<![CDATA[<]]></Key></Contents></"
        "ListBucketResult>",
        "x{'error':{'code':403,'message':'m','status':'S','errors':[{'reason':'r'}]}}",
        "x{'RemoteException':{'exception':'StandbyException','message':'m'}}",
        "x<configuration>" SETTING("fs.defaultFS", "hdfs://${n}") SETTING("n", "c")
            SETTING("dfs.nameservices", "c") SETTING("dfs.ha.namenodes.c", "a")
                SETTING("dfs.namenode.rpc-address.c.a", "node:8020")
                    SETTING("dfs.namenode.http-address.c.a", "0.0.0.0:9870") "</configuration>",
    };
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        fuzz_seed_text(seeds[i]);
    }
}
