/* `growler catalog`: manages the catalogs of a running Growler, over gRPC. */
#include <jansson.h>
#include <stdio.h>

#include "cli/assignments.h"
#include "cli/commands.h"
#include "cli/usage.h"
#include "lib/base/uuid.h"
#include "lib/rpc/typed.h"
#include "lib/service/flags.h"
#include "lib/vending/vending.h"
#include "protos/growler/v1/catalog.pb-c.h"

#define NAME "growler catalog"

enum { CALL_MS = 30000 };

typedef struct {
    arena *memory;
    const char *address;
    const char *vendor_address;
    const char *metalake;
    bool force;
    const char *name; /* Of the catalog, without its metalake. */
    text_list rest;   /* The operands after the name. */
    rpc_channel *channel;
} invocation;

#define CALL(self, method, in, out)                                                               \
    RPC_CALL((self)->channel, &CALL_WITHIN_MS(CALL_MS), &api_catalog_service__descriptor, method, \
             in, (self)->memory, out)

static const char *full_name(const invocation *self) {
    return arena_printf(self->memory, "%s.%s", self->metalake, self->name);
}

static status print_catalog(arena *memory, const ApiCatalog *catalog) {
    REQUIRE(catalog != NULL, INTERNAL, "the reply holds no catalog");
    properties all = PROTO_MAP(memory, catalog, properties);
    json_t *settings = json_object();
    for (size_t i = 0; i < all.count; i++) {
        json_object_set_new(settings, all.items[i].key, json_string(all.items[i].value));
    }
    json_auto_t *shown =
        json_pack("{ss ss ss ss ss so}", "metalake", catalog->metalake, "name", catalog->name,
                  "uuid", catalog->uuid, "comment", catalog->comment, "warehouse",
                  catalog->warehouse, "properties", settings);
    json_dumpf(shown, stdout, JSON_INDENT(2));
    putchar('\n');
    return OK;
}

static status get_catalog(invocation *self, const ApiCatalog **out) {
    ApiGetCatalogRequest *request = PROTO_NEW(self->memory, ApiGetCatalogRequest);
    request->catalog = full_name(self);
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
    TRY(assignments_read(memory, self->rest, &typed));
    SCOPED(cloud_client_free) cloud_client *cloud = cloud_client_new(self->vendor_address, NULL);
    properties sealed = {0};
    TRY(vending_seal_properties(cloud, &CALL_WITHIN_MS(CALL_MS), memory, catalog_uuid, current,
                                properties_merge(memory, current, typed), &sealed));
    property *changes = ARENA_ARRAY(memory, property, typed.count);
    for (size_t i = 0; i < typed.count; i++) {
        changes[i] = (property){typed.items[i].key, properties_get(sealed, typed.items[i].key)};
    }
    *out = (properties){changes, typed.count};
    return OK;
}

static status update(invocation *self, ApiPropertyChanges *changes) {
    ApiUpdateCatalogRequest *request = PROTO_NEW(self->memory, ApiUpdateCatalogRequest);
    request->catalog = full_name(self);
    request->properties = changes;
    ApiUpdateCatalogResponse *response = NULL;
    TRY(CALL(self, UpdateCatalog, request, &response));
    return print_catalog(self->memory, response->catalog);
}

static status list(invocation *self) {
    ApiListCatalogsRequest *request = PROTO_NEW(self->memory, ApiListCatalogsRequest);
    request->metalake = self->metalake;
    do {
        ApiListCatalogsResponse *page = NULL;
        TRY(CALL(self, ListCatalogs, request, &page));
        for (size_t i = 0; i < page->n_names; i++) {
            puts(page->names[i]);
        }
        request->page_token = page->next_page_token;
    } while (!text_is_empty(request->page_token));
    return OK;
}

static status show(invocation *self) {
    const ApiCatalog *catalog = NULL;
    TRY(get_catalog(self, &catalog));
    return print_catalog(self->memory, catalog);
}

static status create(invocation *self) {
    ApiCreateCatalogRequest *request = PROTO_NEW(self->memory, ApiCreateCatalogRequest);
    request->metalake = self->metalake;
    request->name = self->name;
    request->uuid = arena_text(self->memory, uuid_format(uuid_random()).text);
    properties sealed = {0};
    TRY(read_sealed(self, request->uuid, (properties){0}, &sealed));
    PROTO_SET_MAP(self->memory, request, properties, sealed);
    ApiCreateCatalogResponse *response = NULL;
    TRY(CALL(self, CreateCatalog, request, &response));
    return print_catalog(self->memory, response->catalog);
}

static status set(invocation *self) {
    const ApiCatalog *catalog = NULL;
    TRY(get_catalog(self, &catalog));
    properties sealed = {0};
    TRY(read_sealed(self, catalog->uuid, PROTO_MAP(self->memory, catalog, properties), &sealed));
    ApiPropertyChanges *changes = PROTO_NEW(self->memory, ApiPropertyChanges);
    PROTO_SET_MAP(self->memory, changes, set, sealed);
    return update(self, changes);
}

static status unset(invocation *self) {
    ApiPropertyChanges *changes = PROTO_NEW(self->memory, ApiPropertyChanges);
    PROTO_SET_TEXTS(changes, remove, self->rest);
    return update(self, changes);
}

static status drop(invocation *self) {
    ApiDropCatalogRequest *request = PROTO_NEW(self->memory, ApiDropCatalogRequest);
    request->catalog = full_name(self);
    request->force = self->force;
    ApiDropCatalogResponse *response = NULL;
    return CALL(self, DropCatalog, request, &response);
}

typedef struct {
    const char *name;
    const char *operands;
    size_t operands_min;
    size_t operands_max;
    const char *summary;
    status (*run)(invocation *self);
} action;

static const action actions[] = {
    {"list", "", 0, 0, "Prints the name of each catalog.", list},
    {"show", "NAME", 1, 1, "Prints a catalog as JSON, without its secrets.", show},
    {"create", "NAME [PROPERTY...]", 1, SIZE_MAX, "Creates a catalog.", create},
    {"set", "NAME PROPERTY...", 2, SIZE_MAX, "Adds or replaces properties.", set},
    {"unset", "NAME KEY...", 2, SIZE_MAX, "Removes properties.", unset},
    {"drop", "NAME", 1, 1, "Removes a catalog. Its tables' files stay.", drop},
};

static const char *summary(arena *memory) {
    SCOPED(buffer_release) buffer text = {0};
    buffer_append_text(&text, "Manages the catalogs of a running Growler.\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        buffer_printf(&text, "  %-6s %-19s %s\n", actions[i].name, actions[i].operands,
                      actions[i].summary);
    }
    buffer_append_text(
        &text,
        "\nNAME is CATALOG or METALAKE.CATALOG. PROPERTY is KEY=VALUE, KEY@FILE, or KEY@- to\n"
        "read standard input. Secrets are sealed to the vendor's key before they are sent.\n"
        "To vend short-lived S3 credentials to clients:\n\n"
        "  growler catalog set main credential-providers=s3-token s3-role-arn=ARN");
    return arena_text_from(memory, buffer_slice(&text));
}

static const action *find_action(arena *memory, text_list words) {
    text_list names = {0};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const action *row = &actions[i];
        if (words.count > 0 && text_equal(row->name, words.items[0])) {
            if (words.count - 1 < row->operands_min || words.count - 1 > row->operands_max) {
                usage_exit(NAME, "`%s` takes %s", row->name,
                           row->operands_max == 0 ? "no arguments" : row->operands);
            }
            return row;
        }
        ARENA_PUSH(memory, names.items, names.count, row->name);
    }
    if (words.count == 0) {
        usage_exit(NAME, "expected one of: %s", text_join(memory, names, ", "));
    }
    usage_exit_unknown(NAME, words.items[0], names);
}

/* The port of HOST:PORT. */
static int64_t port_of(const char *flag_name, const char *address) {
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    if (colon == NULL || colon == address || strchr(address, '/') != NULL ||
        !text_to_int64(colon + 1, &port) || port < 1 || port > UINT16_MAX) {
        usage_exit(NAME, "%s must be HOST:PORT, not `%s`", flag_name, address);
    }
    return port;
}

static void settle_addresses(invocation *self) {
    int64_t port = port_of("--address", self->address);
    if (self->vendor_address != NULL) {
        port_of("--vendor", self->vendor_address);
    } else if (port < UINT16_MAX) {
        int host_size = (int)(strrchr(self->address, ':') - self->address);
        self->vendor_address =
            arena_printf(self->memory, "%.*s:%" PRId64, host_size, self->address, port + 1);
    }
}

static void take_name(invocation *self, const char *typed) {
    const char *dot = strchr(typed, '.');
    self->name = dot == NULL ? typed : dot + 1;
    if (dot != NULL) {
        self->metalake = arena_printf(self->memory, "%.*s", (int)(dot - typed), typed);
    }
    /* The API reads an empty name as the default, which an unset shell variable must not hit. */
    if (text_is_empty(self->name) || text_is_empty(self->metalake)) {
        usage_exit(NAME, "the name of the catalog or of its metalake is empty");
    }
}

status command_catalog(arena *memory, int argc, char **argv) {
    invocation self = {.memory = memory, .address = "127.0.0.1:8091", .metalake = "default"};
    const flag flags[] = {
        {"address", "HOST:PORT", "The catalog's gRPC address.", .text = &self.address},
        {"vendor", "HOST:PORT", "The vendor's, for sealing. By default, the next port.",
         .text = &self.vendor_address},
        {"metalake", "NAME", "The metalake that holds the catalog.", .text = &self.metalake},
        {"force", NULL, "Lets `drop` remove a catalog that has namespaces.",
         .boolean = &self.force},
    };
    const flags_command command = {NAME, summary(memory), FLAG_LIST(flags),
                                   "COMMAND [ARGUMENT...]"};
    text_list words = flags_parse_or_exit(memory, &command, argc, argv);
    const action *chosen = find_action(memory, words);
    settle_addresses(&self);
    if (words.count > 1) {
        take_name(&self, words.items[1]);
        self.rest = (text_list){words.items + 2, words.count - 2};
    }
    SCOPED(rpc_channel_free) rpc_channel *channel = rpc_channel_new(self.address, NULL);
    self.channel = channel;
    return chosen->run(&self);
}
