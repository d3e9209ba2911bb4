#include "lib/cloud/error.h"
#include "lib/cloud/xml.h"
#include "tests/unit/harness.h"

TEST(keeps_leaves_in_order) {
    xml_document document;
    CHECK_OK(xml_parse(memory, slice_of_text("<a>\n<b><c>1 &amp; 2</c></b><c/><d>x</d></a>"),
                       &document));
    CHECK_TEXT(document.root, "a");
    CHECK_INT(document.count, 3);
    CHECK_TEXT(xml_text(document, "c"), "1 & 2");
    CHECK_TEXT(xml_text(document, "b"), "");
}

TEST(refuses_document_types_and_cut_text) {
    xml_document document;
    slice entities = slice_of_text("<!DOCTYPE a [<!ENTITY e \"x\">]><a>&e;</a>");
    CHECK_FAILS(xml_parse(memory, entities, &document), INVALID_ARGUMENT, "not plain XML");
    CHECK_FAILS(xml_parse(memory, slice_of_text("<a><b>"), &document), INVALID_ARGUMENT, "XML");
}

TEST(an_error_shows_only_the_first_line_of_its_message) {
    http_answer answer = {
        .code = 403,
        .body = slice_of_text("<Error><Code>Bad</Code><Message>No.\ntoken</Message></Error>"),
    };
    CHECK_TEXT(cloud_error_from_xml(memory, &answer).summary, "HTTP 403 Bad (No.)");
    answer.body = slice_of_text("Forbidden");
    CHECK_TEXT(cloud_error_from_xml(memory, &answer).summary, "HTTP 403");
}
