/* `growler catalog`: manages the catalogs of a running Growler, over gRPC. */
#include "cli/objects/objects.h"
#include "cli/usage.h"
#include "lib/base/uuid.h"
#include "lib/vending/vending.h"

typedef struct {
    const char *vendor_address;
    const char *comment;
    bool force;
    bool wants_details;
} options;

static const char *take_name(invocation *self) {
    return remote_take_catalog(self, self->operands.items[0]);
}

static const char *full_name(invocation *self) {
    const char *name = take_name(self);
    return arena_printf(self->memory, "%s.%s", self->metalake, name);
}

static const char *vendor_address(const invocation *self) {
    const char *given = ((const options *)self->options)->vendor_address;
    if (given != NULL) {
        remote_port_of(self, "--vendor-address", given);
        return given;
    }
    int64_t port = remote_port_of(self, "--address", self->address);
    int host_size = (int)(strrchr(self->address, ':') - self->address);
    return port == UINT16_MAX
               ? NULL
               : arena_printf(self->memory, "%.*s:%" PRId64, host_size, self->address, port + 1);
}

static json_t *to_json(arena *memory, const ApiCatalog *catalog) {
    return with_audit(json_pack("{ss ss ss ss ss so so}", "name", catalog->name, "metalake",
                                catalog->metalake, "uuid", catalog->uuid, "comment",
                                catalog->comment, "warehouse", catalog->warehouse, "properties",
                                MAP_TO_JSON(memory, catalog, properties), "warnings",
                                json_from_texts(PROTO_TEXTS(catalog, warnings))),
                      catalog->audit);
}

static status done(const invocation *self, const ApiCatalog *catalog, const char *verb) {
    REQUIRE(catalog != NULL, INTERNAL, "the reply holds no catalog");
    for (size_t i = 0; i < catalog->n_warnings; i++) {
        print_note("Warning: %s", catalog->warnings[i]);
    }
    present_done(self, to_json(self->memory, catalog), "%s the catalog %s.", verb, catalog->name);
    return OK;
}

static status get_catalog(invocation *self, const char *name, const ApiCatalog **out) {
    ApiGetCatalogRequest *request = PROTO_NEW(self->memory, ApiGetCatalogRequest);
    request->catalog = name;
    ApiGetCatalogResponse *response = NULL;
    TRY(CALL(self, GetCatalog, request, &response));
    REQUIRE(response->catalog != NULL, INTERNAL, "the reply holds no catalog");
    *out = response->catalog;
    return OK;
}

/* The properties among the operands, with secrets sealed so that the catalog never sees them.
 * A seal is bound to other properties, which is why the `current` ones are needed. */
static status read_sealed(invocation *self, const char *catalog_uuid, properties current,
                          properties *out) {
    arena *memory = self->memory;
    properties typed = {0};
    text_list words = remote_operands_from(self, 1);
    TRY(remote_read_properties(self, words, &typed));
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        size_t length = strcspn(word, "=@");
        const char *key = text_trim(memory, arena_printf(memory, "%.*s", (int)length, word));
        REQUIRE(word[length] == '@' || !(settings_role(memory, key).flags & SETTING_SECRET),
                INVALID_ARGUMENT,
                "`%s` is a secret, and every user of this machine can see a command line: give it "
                "as %s@FILE or %s@-",
                key, key, key);
    }
    SCOPED(cloud_client_free) cloud_client *cloud = cloud_client_new(vendor_address(self), NULL);
    properties sealed = {0};
    TRY(vending_seal_properties(cloud, &CALL_WITHIN_MS(REMOTE_CALL_MS), memory, catalog_uuid,
                                current, properties_merge(memory, current, typed), &sealed));
    property *changes = ARENA_ARRAY(memory, property, typed.count);
    for (size_t i = 0; i < typed.count; i++) {
        changes[i] = (property){typed.items[i].key, properties_get(sealed, typed.items[i].key)};
    }
    *out = (properties){changes, typed.count};
    return OK;
}

static status update(invocation *self, ApiPropertyChanges *changes, bool reseals) {
    ApiUpdateCatalogRequest *request = PROTO_NEW(self->memory, ApiUpdateCatalogRequest);
    request->catalog = full_name(self);
    request->properties = changes;
    request->reseal = reseals;
    request->comment = ((const options *)self->options)->comment;
    if (request->comment != NULL) {
        request->new_comment_case = API_UPDATE_CATALOG_REQUEST__NEW_COMMENT_COMMENT;
    }
    ApiUpdateCatalogResponse *response = NULL;
    TRY(CALL(self, UpdateCatalog, request, &response));
    return done(self, response->catalog, reseals ? "Resealed" : "Changed");
}

static json_t *name_only(const invocation *self, const char *name) {
    return json_pack("{ss ss}", "name", name, "metalake", self->metalake);
}

static status append_details(invocation *self, const char *name, json_t *all) {
    const ApiCatalog *catalog = NULL;
    TRY(get_catalog(self, TEXT_CONCAT(self->memory, self->metalake, ".", name), &catalog));
    json_array_append_new(all, to_json(self->memory, catalog));
    return OK;
}

static status list(invocation *self) {
    bool wants_details = ((const options *)self->options)->wants_details;
    ApiListCatalogsRequest *request = PROTO_NEW(self->memory, ApiListCatalogsRequest);
    request->metalake = self->metalake;
    json_auto_t *all = json_array();
    SCOPED(progress_clear) progress shown = {0};
    do {
        ApiListCatalogsResponse *page = NULL;
        TRY(CALL(self, ListCatalogs, request, &page));
        for (size_t i = 0; i < page->n_names; i++) {
            if (wants_details) {
                TRY(remote_unless_gone(append_details(self, page->names[i], all)));
            } else {
                json_array_append_new(all, name_only(self, page->names[i]));
            }
            progress_show(&shown, "Found %zu catalogs", json_array_size(all));
        }
        request->page_token = page->next_page_token;
    } while (!text_is_empty(request->page_token));
    progress_clear(&shown);
    present_list(self, TAKE(all),
                 wants_details ? KEYS("name", "warehouse", "comment") : KEYS("name"));
    return OK;
}

static status show(invocation *self) {
    const ApiCatalog *catalog = NULL;
    TRY(get_catalog(self, full_name(self), &catalog));
    present_object(self, to_json(self->memory, catalog));
    return OK;
}

static status create(invocation *self) {
    ApiCreateCatalogRequest *request = PROTO_NEW(self->memory, ApiCreateCatalogRequest);
    request->name = take_name(self);
    request->metalake = self->metalake;
    request->comment = ((const options *)self->options)->comment;
    request->uuid = arena_text(self->memory, uuid_format(uuid_random()).text);
    properties sealed = {0};
    TRY(read_sealed(self, request->uuid, (properties){0}, &sealed));
    PROTO_SET_MAP(self->memory, request, properties, sealed);
    ApiCreateCatalogResponse *response = NULL;
    TRY(CALL(self, CreateCatalog, request, &response));
    return done(self, response->catalog, "Created");
}

static status set(invocation *self) {
    if (self->operands.count == 1 && ((const options *)self->options)->comment == NULL) {
        usage_exit(self->command, "give a property or --comment");
    }
    const ApiCatalog *catalog = NULL;
    TRY(get_catalog(self, full_name(self), &catalog));
    properties sealed = {0};
    TRY(read_sealed(self, catalog->uuid, PROTO_MAP(self->memory, catalog, properties), &sealed));
    ApiPropertyChanges *changes = PROTO_NEW(self->memory, ApiPropertyChanges);
    PROTO_SET_MAP(self->memory, changes, set, sealed);
    return update(self, changes, false);
}

static status unset(invocation *self) {
    ApiPropertyChanges *changes = PROTO_NEW(self->memory, ApiPropertyChanges);
    PROTO_SET_TEXTS(changes, remove, remote_operands_from(self, 1));
    return update(self, changes, false);
}

static status rename_to(invocation *self) {
    ApiRenameCatalogRequest *request = PROTO_NEW(self->memory, ApiRenameCatalogRequest);
    request->catalog = full_name(self);
    request->new_name = self->operands.items[1];
    ApiRenameCatalogResponse *response = NULL;
    TRY(CALL(self, RenameCatalog, request, &response));
    present_done(self, name_only(self, request->new_name), "Renamed the catalog %s to %s.",
                 take_name(self), request->new_name);
    return OK;
}

static status drop(invocation *self) {
    ApiDropCatalogRequest *request = PROTO_NEW(self->memory, ApiDropCatalogRequest);
    request->catalog = full_name(self);
    request->force = ((const options *)self->options)->force;
    ApiDropCatalogResponse *response = NULL;
    SCOPED(status_release) status result = CALL(self, DropCatalog, request, &response);
    REQUIRE(result.reason != REASON_NOT_EMPTY, NOT_EMPTY,
            "%s\n--force drops it with all that it holds, and leaves the files.", result.message);
    TRY(TAKE(result));
    const char *name = take_name(self);
    present_done(self, name_only(self, name), "Dropped the catalog %s. Its tables' files stay.",
                 name);
    return OK;
}

static status reseal(invocation *self) {
    return update(self, NULL, true);
}

static const action actions[] = {
    {"list", "", 0, 0, "Lists the catalogs.", list},
    {"show", "NAME", 1, 1, "Shows one, without its secrets.", show},
    {"create", "NAME [PROPERTY...]", 1, SIZE_MAX, "Creates a catalog.", create},
    {"set", "NAME [PROPERTY...]", 1, SIZE_MAX, "Sets properties or its comment.", set},
    {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", unset},
    {"rename", "NAME NEW_NAME", 2, 2, "Renames it within its metalake.", rename_to},
    {"reseal", "NAME", 1, 1, "Seals its secrets again, to the vendor's newest key.", reseal},
    {"drop", "NAME", 1, 1, "Removes a catalog. Its tables' files stay.", drop},
};

status command_catalog(arena *memory, int argc, char **argv) {
    options chosen = {0};
    const flag flags[] = {
        {"vendor-address", "HOST:PORT",
         "The vendor's address, for sealing. By default, the next port.",
         .text = &chosen.vendor_address},
    };
    const action_flag action_flags[] = {
        DETAILS_FLAG(chosen),
        COMMENT_FLAG(&chosen.comment),
        {"drop", {"force", NULL, "Loses all that it holds, for good.", .boolean = &chosen.force}},
    };
    remote_command command = {"Manages the catalogs of a running Growler.",
                              "NAME is CATALOG or METALAKE.CATALOG.\n" PROPERTY_NOTE
                              "A secret takes the last two, and is sealed before it is sent.\n\n"
                              "Examples:\n"
                              "  growler catalog create lake warehouse=s3://bucket/lake\n"
                              "  growler catalog set lake credential-providers=s3-token \\\n"
                              "      s3-role-arn=arn:aws:iam::123456789012:role/lake\n"
                              "  growler catalog list --details",
                              .actions = {FLAG_LIST(actions)},
                              .flags = FLAG_LIST(flags),
                              .options = &chosen,
                              .action_flags = FLAG_LIST(action_flags)};
    return remote_run(memory, &command, argc, argv);
}
