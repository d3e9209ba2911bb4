#include "lib/iceberg/view.h"

#include "lib/iceberg/metadata_file.h"
#include "lib/iceberg/view_json.h"
#include "lib/proto/proto.h"
#include "tests/unit/harness.h"

/* JSON here is written with ' for ". */
#define SCHEMA(id, column)                                                   \
    "{'type':'struct','schema-id':" #id ",'fields':[{'id':0,'name':'" column \
    "','required':false,'type':'long'}]}"
#define SQL(dialect, text) "{'type':'sql','sql':'" text "','dialect':'" dialect "'}"
#define VERSION(id, schema_id, representations)                        \
    "{'version-id':" #id ",'timestamp-ms':500,'schema-id':" #schema_id \
    ",'summary':{},'default-namespace':['db'],'representations':[" representations "]}"
#define ADD_SCHEMA(column) "{'action':'add-schema','schema':" SCHEMA(9, column) "}"
#define ADD_VERSION(id, schema_id, representations) \
    "{'action':'add-view-version','view-version':" VERSION(id, schema_id, representations) "}"
#define SET_CURRENT(id) "{'action':'set-current-view-version','view-version-id':" #id "}"
#define REPLACE(representations) ADD_VERSION(1, 0, representations) "," SET_CURRENT(-1)
#define SET(key, value) "{'action':'set-properties','updates':{'" key "':'" value "'}}"
#define REMOVE(key) "{'action':'remove-properties','removals':['" key "']}"
#define HISTORY_SIZE "version.history.num-entries"
#define UUID "0b1f3c52-7d0e-4a47-9a43-5c2f6e8d1a90"

/* In the order and spelling in which it is rendered. */
static const char STORED[] =
    "{'view-uuid':'" UUID "','format-version':1,'location':'s3://b/v',"
    "'properties':{'a':'é\\'','b':''},'schemas':[" SCHEMA(
        3, "n") "],'current-version-id':7,"
                "'versions':[{'version-id':7,'timestamp-ms':9007199254740993,'schema-id':3,"
                "'summary':{'engine-name':'x'},'default-catalog':'c','default-namespace':[],'"
                "representations':["
                "{'type':'sql','sql':'q','dialect':'Spark','hint':null},{'type':'substrait','sql':["
                "1]}],"
                "'tag':true}],'version-log':[{'timestamp-ms':4,'version-id':7,'by':'me'}],'extra':{"
                "'k':[1.5]}}";

static const view_context CONTEXT = {.now_ms = 1000, .seed = {{1}}, .default_location = "s3://b/d"};

static slice quoted(arena *memory, const char *text) {
    char *json = arena_text(memory, text);
    for (char *quote = strchr(json, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    return slice_of_text(json);
}

static json_t *json_of(arena *memory, const char *text) {
    json_t *json = NULL;
    CHECK_OK(json_parse_value(memory, quoted(memory, text), &json));
    return json;
}

static const char *render(arena *memory, const ApiViewMetadata *view) {
    buffer out = {0};
    view_metadata_render(view, &out);
    return (const char *)arena_adopt(memory, &out).data;
}

static const ApiViewMetadata *parse(arena *memory, slice file) {
    const ApiViewMetadata *view = NULL;
    CHECK_OK(view_metadata_parse(memory, file, &view));
    return view;
}

/* Whatever is made must be read back as the same message. */
static const ApiViewMetadata *checked(arena *memory, const ApiViewMetadata *view) {
    CHECK(proto_equal(&parse(memory, slice_of_text(render(memory, view)))->base, &view->base));
    return view;
}

static ApiViewDefinition *definition(arena *memory) {
    const char *request = "{'name':'v','properties':{'comment':'c'},'schema':" SCHEMA(
        5, "n") ","
                "'view-version':" VERSION(4, 5, SQL("spark", "q1")) "}";
    ApiViewDefinition *result = NULL;
    CHECK_OK(view_definition_from_json(memory, json_of(memory, request), &result));
    return result;
}

static const ApiViewMetadata *create(arena *memory, const ApiViewDefinition *wanted) {
    const ApiViewMetadata *view = NULL;
    CHECK_OK(view_create(memory, wanted, &CONTEXT, &view));
    return checked(memory, view);
}

static const ApiViewMetadata *new_view(arena *memory) {
    return create(memory, definition(memory));
}

static status try_update(arena *memory, const ApiViewMetadata *base, const char *updates,
                         const ApiViewMetadata **out) {
    json_t *list = json_of(memory, arena_printf(memory, "[%s]", updates));
    ApiViewUpdate **items = ARENA_ARRAY(memory, ApiViewUpdate *, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        TRY(view_update_from_json(memory, json_array_get(list, i), &items[i]));
    }
    return view_update(memory, base, items, json_array_size(list), &CONTEXT, out);
}

static const ApiViewMetadata *update(arena *memory, const ApiViewMetadata *base,
                                     const char *updates) {
    const char *before = render(memory, base);
    const ApiViewMetadata *view = NULL;
    CHECK_OK(try_update(memory, base, updates, &view));
    CHECK_TEXT(render(memory, base), before);
    return checked(memory, view);
}

#define CHECK_REFUSED(base, updates, message)                                     \
    CHECK_FAILS(try_update(memory, base, updates, &(const ApiViewMetadata *){0}), \
                INVALID_ARGUMENT, message)
#define CHECK_NOT_CREATED(wanted, why, message) \
    CHECK_FAILS(view_create(memory, wanted, &CONTEXT, &(const ApiViewMetadata *){0}), why, message)

/* "1 *2 | 1@500 2@500": the versions with the current one starred, and the log. */
static const char *history(arena *memory, const ApiViewMetadata *view) {
    buffer out = {0};
    for (size_t i = 0; i < view->n_versions; i++) {
        int32_t id = view->versions[i]->version_id;
        buffer_printf(&out, "%s%d ", id == view->current_version_id ? "*" : "", id);
    }
    buffer_append_text(&out, "|");
    for (size_t i = 0; i < view->n_version_log; i++) {
        const ApiViewLogEntry *entry = view->version_log[i];
        buffer_printf(&out, " %d@%" PRId64, entry->version_id, entry->timestamp_ms);
    }
    return (const char *)arena_adopt(memory, &out).data;
}

TEST(parsing_and_rendering_keep_every_member) {
    slice file = quoted(memory, STORED);
    CHECK_TEXT(render(memory, parse(memory, file)), (const char *)file.data);
    const ApiViewMetadata *view = parse(memory, metadata_file_gzip(memory, file));
    CHECK_TEXT(render(memory, view), (const char *)file.data);
    CHECK_TEXT(view->view_uuid, UUID);
    CHECK_TEXT(view_metadata_location(view), "s3://b/v");
    CHECK_TEXT(view_metadata_property(view, "b"), "");
    CHECK(view_metadata_property(view, "c") == NULL);
}

TEST(an_update_keeps_unknown_members) {
    const ApiViewMetadata *base = parse(memory, quoted(memory, STORED));
    const ApiViewMetadata *view = update(memory, update(memory, base, SET("k", "v")), REMOVE("k"));
    CHECK_TEXT(render(memory, view), render(memory, base));
}

TEST(parsing_names_the_member_at_fault) {
    const char *const cases[][3] = {
        {"view-uuid", "null", "Missing field 'view-uuid'"},
        {"view-uuid", "'x'", "view-uuid is not a UUID"},
        {"format-version", "2", "Unsupported format-version: 2"},
        {"location", "1", "'location' must be a string"},
        {"properties", "{'k':1}", "'properties.k' must be a string"},
        {"current-version-id", "8", "current-version-id 8 is not among"},
        {"schemas", "[]", "schema-id 3 is not among"},
        {"schemas", "[" SCHEMA(3, "a") "," SCHEMA(3, "b") "]", "schema-id 3 appears twice"},
        {"versions", "[" VERSION(7, 3, "") "," VERSION(7, 3, "") "]", "version-id 7 appears twice"},
        {"versions", "[" VERSION(7, 3, "{'type':'sql'}") "]", "representations[0]: Missing field"},
        {"versions", "[3]", "versions[0]: Cannot parse view version"},
        {"version-log", "[{}]", "version-log[0]: Missing field 'timestamp-ms'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *json = json_of(memory, STORED);
        json_object_set(json, cases[i][0], json_of(memory, cases[i][1]));
        slice file = slice_of_text(json_text_of(memory, json));
        CHECK_FAILS(view_metadata_parse(memory, file, &(const ApiViewMetadata *){0}),
                    INVALID_ARGUMENT, cases[i][2]);
    }
}

TEST(a_new_view_has_schema_0_and_version_1) {
    const ApiViewMetadata *view = new_view(memory);
    CHECK_TEXT(history(memory, view), "*1 | 1@500");
    CHECK(view->schemas[0]->schema_id == 0 && view->versions[0]->schema_id == 0);
    CHECK_INT(view->schemas[0]->fields[0]->id, 0);
    CHECK_TEXT(view->location, "s3://b/d");
    CHECK_TEXT(view_metadata_property(view, "comment"), "c");
    CHECK_TEXT(render(memory, new_view(memory)), render(memory, view));

    const ApiViewMetadata *other = NULL;
    view_context context = {.seed = {{2}}, .default_location = "s3://b/d"};
    CHECK_OK(view_create(memory, definition(memory), &context, &other));
    CHECK(!text_equal(other->view_uuid, view->view_uuid));
}

TEST(creating_fills_in_what_a_message_leaves_out) {
    ApiViewDefinition *wanted = definition(memory);
    wanted->location = "s3://b/chosen//";
    wanted->version->timestamp_ms = 0;
    wanted->version->representations[0]->type = "";
    wanted->version->other_json = " { \"k\" : 1 } ";
    const ApiViewMetadata *view = create(memory, wanted);
    CHECK_TEXT(view->location, "s3://b/chosen");
    CHECK_TEXT(history(memory, view), "*1 | 1@1000");
    CHECK_TEXT(view->versions[0]->representations[0]->type, "sql");
    CHECK_TEXT(view->versions[0]->other_json, "{\"k\":1}");
}

TEST(creating_needs_a_schema_and_a_query) {
    ApiViewDefinition *wanted = definition(memory);
    wanted->schema = NULL;
    CHECK_NOT_CREATED(wanted, INVALID_ARGUMENT, "Cannot create view without specifying schema");
    wanted->version->n_representations = 0;
    CHECK_NOT_CREATED(wanted, INVALID_ARGUMENT, "Cannot create view without specifying a query");
    wanted->version = NULL;
    CHECK_NOT_CREATED(wanted, INVALID_ARGUMENT, "Cannot create view without specifying a query");
    CHECK_FAILS(view_definition_from_json(memory, json_of(memory, "{'name':'v'}"), &wanted),
                INVALID_ARGUMENT, "Missing field 'schema'");
}

TEST(a_message_cannot_make_unreadable_json) {
    ApiViewDefinition *wanted = definition(memory);
    wanted->version->other_json = "{\"a\":1},{";
    CHECK_NOT_CREATED(wanted, INVALID_ARGUMENT, "other_json: Malformed JSON");
    wanted->version->other_json = "{\"schema-id\":4}";
    CHECK_NOT_CREATED(wanted, INVALID_ARGUMENT, "other_json holds 'schema-id'");

    wanted = definition(memory);
    wanted->version->representations[0]->type = "plan";
    CHECK_NOT_CREATED(wanted, INVALID_ARGUMENT, "type 'plan' cannot have sql");

    wanted = definition(memory);
    char *sql = ARENA_ARRAY(memory, char, VIEW_METADATA_BYTES_MAX + 1);
    wanted->version->representations[0]->sql = memset(sql, 'q', VIEW_METADATA_BYTES_MAX);
    CHECK_NOT_CREATED(wanted, LIMIT_EXCEEDED, "longer than the limit");
}

static status require(arena *memory, const char *text) {
    ApiViewRequirement *requirement = NULL;
    TRY(view_requirement_from_json(memory, json_of(memory, text), &requirement));
    return view_check_requirements(parse(memory, quoted(memory, STORED)), &requirement, 1);
}

TEST(the_uuid_requirement_ignores_case) {
    CHECK_OK(require(memory,
                     "{'type':'assert-view-uuid','uuid':'0B1F3C52-7D0E-4A47-9A43-5C2F6E8D1A90'}"));
    CHECK_FAILS(require(memory, "{'type':'assert-view-uuid','uuid':'x'}"), REQUIREMENT_FAILED,
                "Requirement failed: view UUID does not match: expected " UUID " != x");
    CHECK_FAILS(require(memory, "{'type':'assert-create'}"), INVALID_ARGUMENT, "assert-create");
}

TEST(refuses_empty_and_unknown_changes) {
    const ApiViewMetadata *view = new_view(memory);
    CHECK_REFUSED(view, "{'action':'add-snapshot'}", "Unknown action for a view: add-snapshot");
    CHECK_REFUSED(view, "{'action':'set-location'}", "set-location: Missing field 'location'");
    ApiViewUpdate *no_update = PROTO_NEW(memory, ApiViewUpdate);
    CHECK_FAILS(view_update(memory, view, &no_update, 1, &CONTEXT, &view), INVALID_ARGUMENT,
                "update is empty");
    ApiViewRequirement *no_requirement = PROTO_NEW(memory, ApiViewRequirement);
    CHECK_FAILS(view_check_requirements(view, &no_requirement, 1), INVALID_ARGUMENT,
                "requirement is empty");
}

TEST(updates_that_change_nothing_give_the_base) {
    const ApiViewMetadata *base = new_view(memory);
    const char *const updates[] = {
        "",
        arena_printf(memory, "{'action':'assign-uuid','uuid':'%s'}", base->view_uuid),
        "{'action':'UPGRADE-FORMAT-VERSION','format-version':1}",
        "{'action':'set-location','location':'s3://b/d/'}",
        (SET("comment", "c") "," REMOVE("absent")),
        (SET("k", "v") "," REMOVE("k")),
        (SET_CURRENT(1)),
        (ADD_SCHEMA("n") "," ADD_VERSION(2, -1, SQL("spark", "q1")) "," SET_CURRENT(-1)),
    };
    for (size_t i = 0; i < COUNT_OF(updates); i++) {
        CHECK(update(memory, base, updates[i]) == base);
    }
}

TEST(the_uuid_and_format_are_fixed) {
    const ApiViewMetadata *view = new_view(memory);
    CHECK_REFUSED(view, "{'action':'assign-uuid','uuid':'" UUID "'}", "Cannot reassign uuid");
    CHECK_REFUSED(view, "{'action':'upgrade-format-version','format-version':2}",
                  "Unsupported format version: 2");
    CHECK_REFUSED(view, "{'action':'upgrade-format-version','format-version':0}",
                  "Cannot downgrade v1 view to v0");
}

TEST(sets_the_location_and_properties_in_order) {
    const ApiViewMetadata *view =
        update(memory, new_view(memory),
               "{'action':'set-location','location':'file:/v'},"
               "{'action':'remove-properties','removed':['comment','a']},"
               "{'action':'set-properties','updated':{'a':'1','b':'1'}}," SET("b", "2"));
    CHECK_TEXT(view->location, "file:/v");
    CHECK(properties_equal(PROTO_MAP(memory, view, properties),
                           PROPERTIES(memory, {"a", "1"}, {"b", "2"})));
    CHECK_TEXT(history(memory, view), "*1 | 1@500");
    CHECK_REFUSED(view, "{'action':'set-location','location':''}", "Invalid location");
}

TEST(a_version_can_name_the_schema_added_last) {
    const ApiViewMetadata *view =
        update(memory, new_view(memory),
               ADD_SCHEMA("m") "," ADD_VERSION(2, -1, SQL("spark", "q1")) "," SET_CURRENT(-1));
    CHECK_TEXT(history(memory, view), "1 *2 | 1@500 2@500");
    CHECK(view->n_schemas == 2 && view->schemas[1]->schema_id == 1);
    CHECK_INT(view->versions[1]->schema_id, 1);
}

TEST(a_version_id_is_raised_above_those_taken) {
    const ApiViewMetadata *view = update(memory, new_view(memory), REPLACE(SQL("spark", "q2")));
    view = update(memory, view,
                  ADD_VERSION(9, 0, SQL("spark", "q3")) "," ADD_VERSION(2, 0, SQL("spark", "q4")));
    CHECK_TEXT(history(memory, view), "1 *2 9 10 | 1@500 2@500");
    view = update(memory, view, ADD_VERSION(2147483647, 0, SQL("spark", "q5")));
    CHECK_FAILS(try_update(memory, view, REPLACE(SQL("spark", "q6")), &view), LIMIT_EXCEEDED,
                "used up");
}

TEST(returning_to_an_equal_version_reuses_it_and_logs_the_commit_time) {
    const ApiViewMetadata *view = update(memory, new_view(memory), REPLACE(SQL("spark", "q2")));
    view = update(memory, view, REPLACE(SQL("spark", "q1")));
    CHECK_TEXT(history(memory, view), "*1 2 | 1@500 2@500 1@1000");
}

TEST(refuses_references_to_nothing) {
    const ApiViewMetadata *view = new_view(memory);
    CHECK_REFUSED(view, SET_CURRENT(5), "Cannot set current version to unknown version: 5");
    CHECK_REFUSED(view, SET_CURRENT(-1), "Cannot set last version id");
    CHECK_REFUSED(view, ADD_VERSION(2, 4, ""), "Cannot add version with unknown schema: 4");
    CHECK_REFUSED(view, ADD_VERSION(2, -1, ""), "Cannot set last added schema");
}

TEST(a_version_has_one_query_for_each_dialect) {
    const ApiViewMetadata *view = new_view(memory);
    CHECK_REFUSED(view, REPLACE(SQL("trino", "a") "," SQL("TRINO", "b")),
                  "Invalid view version: Cannot add multiple queries for dialect trino");
    CHECK_REFUSED(view, REPLACE(SQL("", "a")), "a query has no dialect");
    CHECK_REFUSED(view, REPLACE(SQL("spark", "")), "the query for dialect spark is empty");
}

TEST(dropping_a_dialect_must_be_allowed) {
    const ApiViewMetadata *view =
        update(memory, new_view(memory), REPLACE(SQL("trino", "q") "," SQL("SPARK", "q")));
    CHECK_REFUSED(view, SET_CURRENT(1),
                  "loss of view dialects (replace.drop-dialect.allowed=false):\n"
                  "Previous dialects: [spark, trino]\nNew dialects: [spark]");
    view = update(memory, view, SET_CURRENT(1) "," SET("replace.drop-dialect.allowed", "True"));
    CHECK_INT(view->current_version_id, 1);
}

TEST(keeps_ten_versions_by_default) {
    const ApiViewMetadata *view = new_view(memory);
    for (int i = 2; i <= 12; i++) {
        view = update(memory, view, arena_printf(memory, REPLACE(SQL("spark", "q%d")), i));
    }
    CHECK(text_starts_with(history(memory, view), "*12 11 10 9 8 7 6 5 4 3 | 3@500 4@500"));
}

TEST(expiry_keeps_the_current_version_and_a_log_without_gaps) {
    const ApiViewMetadata *view = update(memory, new_view(memory), REPLACE(SQL("spark", "q2")));
    view = update(memory, view, REPLACE(SQL("spark", "q3")));
    view = update(memory, view, SET_CURRENT(1) "," SET(HISTORY_SIZE, "2"));
    CHECK_TEXT(history(memory, view), "*1 3 | 3@500 1@1000");
}

TEST(expiry_spares_the_versions_that_the_commit_added) {
    const ApiViewMetadata *view = update(memory, new_view(memory), SET(HISTORY_SIZE, "1"));
    view =
        update(memory, view, ADD_VERSION(2, 0, SQL("a", "q")) "," ADD_VERSION(3, 0, SQL("b", "q")));
    CHECK_TEXT(history(memory, view), "*1 2 3 | 1@500");
    CHECK(update(memory, view, "") == view);
    CHECK_TEXT(history(memory, update(memory, view, SET("k", "v"))), "*1 | 1@500");
}

TEST(the_history_size_is_a_positive_number) {
    const ApiViewMetadata *view = new_view(memory);
    CHECK_REFUSED(view, SET(HISTORY_SIZE, "0"), HISTORY_SIZE " must be positive but was 0");
    CHECK_REFUSED(view, SET(HISTORY_SIZE, "ten"), "must be a 32-bit integer but was ten");
    CHECK_REFUSED(view, SET(HISTORY_SIZE, "2147483648"), "must be a 32-bit integer");
}
