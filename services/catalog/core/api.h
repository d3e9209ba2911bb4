/* The catalog's core: every rule, once, for every front end. Thread-safe and blocking.
 * Results live in the request's memory. */
#pragma once

#include "lib/auth/oidc.h"
#include "lib/base/call.h"
#include "lib/cloud/aws/s3_client_request.h"
#include "lib/iceberg/table.h"
#include "lib/service/exposure.h"
#include "lib/vending/vending.h"
#include "protos/growler/v1/catalog.pb-c.h"

typedef struct core core;

typedef struct {
    oidc *issuer; /* May be NULL. */
    text_list file_roots;
    text_list peers;           /* HOST:PORT each. */
    const char *service_token; /* For them. May be NULL. */
} core_settings;

/* Opens the store, and on its first start creates the default metalake and catalog.
 * The cloud client and the settings must outlive the core. */
MUST_USE status core_new(cloud_client *cloud, const char *store_url, core_settings settings,
                         core **out);
void core_free(core *self);
/* Why this replica should get no traffic, if so. Does not block. */
MUST_USE status core_check_ready(core *self);

/* Who asks, for how long, and where the answer goes. */
typedef struct requester requester;
typedef struct {
    core *core;
    const call *call;
    arena *memory;
    requester *who;
} core_request;

/* A front end makes a request, settles who it is from with one of the next three, and passes its
 * outcome through core_finish, which writes the audit log. `operation` names the call there. */
core_request core_request_new(core *self, const call *caller, arena *memory, peer from,
                              const char *operation);
MUST_USE status core_authenticate(core_request request);
/* For a call that only Growler's own services can make. */
void core_act_as_service(core_request request, const char *name);
typedef struct {
    const char *text;
    int64_t life_seconds;
} issued_token;
/* `principal` may be NULL. */
MUST_USE status core_exchange_key(core_request request, const char *principal, const char *secret,
                                  issued_token *out);
MUST_USE status core_finish(core_request request, status outcome);

typedef struct {
    size_t size;       /* 0 for everything. */
    const char *token; /* Empty or NULL for the first page. */
} page_request;

typedef struct {
    text_list names;
    const char *next_token; /* "" on the last page. */
} name_page;

/* Metalakes and catalogs. An empty name means the default, except for a drop. */

MUST_USE status metalake_create(core_request request, const ApiCreateMetalakeRequest *in,
                                ApiMetalake **out);
MUST_USE status metalake_get(core_request request, const char *name, ApiMetalake **out);
MUST_USE status metalake_list(core_request request, page_request page,
                              ApiListMetalakesResponse *out);
MUST_USE status metalake_update(core_request request, const ApiUpdateMetalakeRequest *in,
                                ApiMetalake **out);
MUST_USE status metalake_drop(core_request request, const ApiDropMetalakeRequest *in);

MUST_USE status catalog_create(core_request request, const ApiCreateCatalogRequest *in,
                               ApiCatalog **out);
MUST_USE status catalog_get(core_request request, const char *catalog, ApiCatalog **out);
MUST_USE status catalog_list(core_request request, const char *metalake, page_request page,
                             name_page *out);
MUST_USE status catalog_update(core_request request, const ApiUpdateCatalogRequest *in,
                               ApiCatalog **out);
MUST_USE status catalog_rename(core_request request, const ApiRenameCatalogRequest *in);
/* Fails as the rename would at present, and changes nothing. */
MUST_USE status catalog_check_rename(core_request request, const ApiRenameCatalogRequest *in);
MUST_USE status catalog_drop(core_request request, const ApiDropCatalogRequest *in);

/* Reading within a catalog, which is named `CATALOG` or `METALAKE.CATALOG`. */

typedef enum { RELATION_TABLE, RELATION_VIEW } relation_kind;

MUST_USE status namespace_get(core_request request, const char *catalog, text_list levels,
                              ApiNamespace **out);
MUST_USE status namespace_list(core_request request, const char *catalog, text_list parent,
                               page_request page, ApiListNamespacesResponse *out);
MUST_USE status relation_list(core_request request, const char *catalog, relation_kind kind,
                              text_list levels, page_request page, name_page *out);
/* Fails with TABLE_NOT_FOUND or VIEW_NOT_FOUND, and reads no file. */
MUST_USE status relation_check_exists(core_request request, const char *catalog, relation_kind kind,
                                      const ApiIdentifier *name);

MUST_USE status dropped_table_list(core_request request, const char *catalog, page_request page,
                                   ApiListDroppedTablesResponse *out);

/* What a reply about a table or a view should hold. */
typedef struct {
    bool metadata;
    bool files;      /* The reply will name derived files, so they must exist first. */
    bool credential; /* Vend one. A creation is refused if that fails. */
    bool read_only;  /* Even if the caller may write. */
} reply_needs;

typedef struct {
    vending_scope scope;
    properties config;            /* FileIO settings that are no secret. */
    vended_credential credential; /* Its type is NULL if there is none. */
} storage_access;

typedef struct {
    const ApiIdentifier *name;
    const char *metadata_location; /* NULL for a staged table. */
    /* If metadata was needed, the one of its kind. */
    const table_metadata *table;
    const ApiViewMetadata *view;
    storage_access access; /* For a table. */
    const ApiAudit *audit; /* From a load only. */
} loaded_relation;

MUST_USE status relation_load(core_request request, const char *catalog, relation_kind kind,
                              const ApiIdentifier *name, reply_needs needs, loaded_relation *out);

/* Its metadata.json, with every snapshot. The arena holds it. */
slice table_json(core_request request, arena *memory, const table_metadata *table);

/* The table that `in` would create, with nothing stored. */
MUST_USE status table_stage(core_request request, const char *catalog, const ApiCreateTable *in,
                            reply_needs needs, loaded_relation *out);

/* A credential for a staged table, whose client says where it is. Once it exists, its own. */
MUST_USE status table_staged_access(core_request request, const char *catalog,
                                    const ApiIdentifier *name, text_list locations,
                                    storage_access *out);

MUST_USE status fileset_get(core_request request, const char *catalog, const ApiIdentifier *name,
                            ApiFileset **out);
MUST_USE status fileset_list(core_request request, const char *catalog, text_list levels,
                             page_request page, name_page *out);
MUST_USE status model_get(core_request request, const char *catalog, const ApiIdentifier *name,
                          ApiModel **out);
MUST_USE status model_list(core_request request, const char *catalog, text_list levels,
                           page_request page, name_page *out);
MUST_USE status model_version_get(core_request request, const char *catalog,
                                  const ApiModelVersionName *name, ApiModelVersion **out);
MUST_USE status model_version_list(core_request request, const char *catalog,
                                   const ApiIdentifier *model, page_request page,
                                   ApiListModelVersionsResponse *out);

/* The name that Gravitino gives an unnamed location or URI. */
#define UNNAMED_LOCATION "unknown"
#define DEFAULT_LOCATION_KEY "default-location-name"

/* What the caller may reach of an object's files. */
MUST_USE status object_scope(core_request request, const ApiGetStorageAccessRequest *in,
                             vending_scope *out);

typedef struct {
    storage_access *items;
    size_t count;
} storage_access_list;
MUST_USE status object_access(core_request request, const ApiGetStorageAccessRequest *in,
                              storage_access_list *out);

/* Signs an engine's S3 request, if `access` is by remote signing and covers all that it reaches. */
MUST_USE status access_sign_request(core_request request, const storage_access *access,
                                    const s3_client_request *asked, signed_request *out);

/* Committing. */

/* A change with the one kind set, valid to the end of the enclosing block. */
#define CHANGE(KIND, field, value)                                \
    (&(ApiChange){PROTOBUF_C_MESSAGE_INIT(&ApiChange_descriptor), \
                  .kind_case = API_CHANGE__KIND_##KIND, .field = (value)})

typedef struct {
    const char *request_id; /* The idempotency key. Empty or NULL for none. */
    reply_needs needs;
} commit_options;

/* Zeroed where a change leaves nothing to show, as in ApiChangeResult. */
typedef struct {
    relation_kind kind;
    loaded_relation relation;
    ApiNamespace *namespace;
    text_list missing_keys; /* Properties that were to be removed from it, and were not there. */
    ApiFileset *fileset;
    ApiModel *model;
    ApiModelVersion *model_version;
} change_result;

typedef struct {
    uint64_t position;
    bool replayed;
    change_result *results; /* One for each change. */
} commit_result;

/* All of the changes or none. Any failure but COMMIT_STATE_UNKNOWN means none. */
MUST_USE status catalog_commit(core_request request, const char *catalog, ApiChange *const *changes,
                               size_t count, commit_options options, commit_result *out);

/* For a call that makes one change and, if it needs metadata, must show the object. A replay whose
 * object is gone is COMMIT_STATE_UNKNOWN, since a refusal would be read as "not applied". */
MUST_USE status catalog_commit_one(core_request request, const char *catalog, ApiChange *change,
                                   commit_options options, change_result *out);

/* The events that are still kept, newest first. A page may be cut short to bound its bytes. */
MUST_USE status catalog_list_events(core_request request, const char *catalog, text_list path,
                                    page_request page, ApiListEventsResponse *out);

/* Sends events until the call is over or `send` fails. */
MUST_USE status catalog_watch(core_request request, const ApiWatchRequest *in,
                              status (*send)(void *context, const ApiWatchResponse *events),
                              void *context);

/* A catalog's root, beside the limits at which its log is compacted. */
typedef struct {
    uint64_t generation;
    size_t checkpoint_bytes;
    size_t log_bytes;
    size_t log_bytes_max;
    size_t log_frames;
    size_t log_frames_max; /* 0 if their number does not count. */
    size_t segment_count;
    uint64_t segment_bytes;
} root_usage;
/* For administrators, as the compactor's ListRoots is. */
MUST_USE status catalog_root_usage(core_request request, const char *catalog, root_usage *out);

/* Installs the compactor's checkpoint. An empty uuid means the registry. */
MUST_USE status core_offer_checkpoint(core_request request, const char *catalog_uuid,
                                      uint64_t last_frame_checksum, slice checkpoint_bytes);
