/* grpc.reflection.v1 and v1alpha. Descriptors are read anew for each stream, so that a server that
 * nobody asks keeps nothing in memory. */
#include "lib/proto/proto.h"
#include "lib/rpc/server_private.h"
#include "protos/grpc/outline/v1/outline.pb-c.h"
#include "protos/grpc/reflection/v1/reflection.pb-c.h"

typedef Grpc__Reflection__V1__ServerReflectionRequest question;
typedef Grpc__Reflection__V1__ServerReflectionResponse answer;
#define ASKS(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##name
#define GIVES(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##name

typedef struct {
    ProtobufCBinaryData bytes;
    Grpc__Outline__V1__File *outline;
} proto_file;

typedef struct {
    proto_file *files;
    size_t count;
    text_list services;
} schema;

static status read_schema(arena *memory, const rpc_server *server, schema *out) {
    *out = (schema){.services = server->services};
    for (size_t i = 0; i < server->descriptor_set_count; i++) {
        Grpc__Outline__V1__FileSet *set = NULL;
        TRY(PROTO_UNPACK(memory, Grpc__Outline__V1__FileSet, PROTO_FROM_PEER,
                         server->descriptor_sets[i], &set));
        for (size_t j = 0; j < set->n_file; j++) {
            proto_file file = {.bytes = set->file[j]};
            TRY(PROTO_UNPACK(memory, Grpc__Outline__V1__File, PROTO_FROM_PEER,
                             slice_of_proto(file.bytes), &file.outline));
            ARENA_PUSH(memory, out->files, out->count, file);
        }
    }
    return OK;
}

static const proto_file *file_named(const schema *known, const char *name) {
    for (size_t i = 0; i < known->count; i++) {
        if (text_equal(known->files[i].outline->name, name)) {
            return &known->files[i];
        }
    }
    return NULL;
}

/* Whether `symbol` is `scope`, or is declared within it. */
static bool is_within(const char *symbol, const char *scope) {
    size_t length = strlen(scope);
    return text_starts_with(symbol, scope) && (symbol[length] == '\0' || symbol[length] == '.');
}

static bool any_holds(Grpc__Outline__V1__Declaration *const *declarations, size_t count,
                      const char *symbol) {
    for (size_t i = 0; i < count; i++) {
        if (is_within(symbol, declarations[i]->name)) {
            return true;
        }
    }
    return false;
}

/* Goes by the top-level declaration. The client looks for the rest of the name in the file. */
static const proto_file *file_declaring(const schema *known, const char *symbol) {
    for (size_t i = 0; i < known->count; i++) {
        const Grpc__Outline__V1__File *file = known->files[i].outline;
        if (!is_within(symbol, file->package) || text_equal(symbol, file->package)) {
            continue;
        }
        const char *local = symbol + strlen(file->package) + 1;
        if (any_holds(file->message_type, file->n_message_type, local) ||
            any_holds(file->enum_type, file->n_enum_type, local) ||
            any_holds(file->service, file->n_service, local)) {
            return &known->files[i];
        }
    }
    return NULL;
}

static void give_error(arena *memory, canonical_code code, const char *message, answer *out) {
    out->message_response_case = GIVES(ERROR_RESPONSE);
    out->error_response = PROTO_NEW(memory, Grpc__Reflection__V1__ErrorResponse);
    out->error_response->error_code = (int32_t)code;
    out->error_response->error_message = message;
}

static void give_not_found(arena *memory, const char *name, answer *out) {
    give_error(memory, CODE_NOT_FOUND, arena_printf(memory, "`%s` is not known here", name), out);
}

static void add_with_imports(arena *memory, const schema *known, const proto_file *file,
                             Grpc__Reflection__V1__FileDescriptorResponse *out) {
    for (size_t i = 0; i < out->n_file_descriptor_proto; i++) {
        if (out->file_descriptor_proto[i].data == file->bytes.data) {
            return;
        }
    }
    PROTO_PUSH(memory, out, file_descriptor_proto, file->bytes);
    for (size_t i = 0; i < file->outline->n_dependency; i++) {
        const proto_file *imported = file_named(known, file->outline->dependency[i]);
        ASSERT(imported != NULL);
        add_with_imports(memory, known, imported, out);
    }
}

static void give_file(arena *memory, const schema *known,
                      const proto_file *(*find)(const schema *, const char *), const char *name,
                      answer *out) {
    const proto_file *file = find(known, name);
    if (file == NULL) {
        give_not_found(memory, name, out);
        return;
    }
    out->message_response_case = GIVES(FILE_DESCRIPTOR_RESPONSE);
    out->file_descriptor_response = PROTO_NEW(memory, Grpc__Reflection__V1__FileDescriptorResponse);
    add_with_imports(memory, known, file, out->file_descriptor_response);
}

/* The API is proto3, which has no extensions. */
static void give_extensions(arena *memory, const schema *known, const char *type, answer *out) {
    if (file_declaring(known, type) == NULL) {
        give_not_found(memory, type, out);
        return;
    }
    out->message_response_case = GIVES(ALL_EXTENSION_NUMBERS_RESPONSE);
    out->all_extension_numbers_response =
        PROTO_NEW(memory, Grpc__Reflection__V1__ExtensionNumberResponse);
    out->all_extension_numbers_response->base_type_name = type;
}

static void give_services(arena *memory, const schema *known, answer *out) {
    out->message_response_case = GIVES(LIST_SERVICES_RESPONSE);
    out->list_services_response = PROTO_NEW(memory, Grpc__Reflection__V1__ListServiceResponse);
    for (size_t i = 0; i < known->services.count; i++) {
        Grpc__Reflection__V1__ServiceResponse *service =
            PROTO_NEW(memory, Grpc__Reflection__V1__ServiceResponse);
        service->name = known->services.items[i];
        PROTO_PUSH(memory, out->list_services_response, service, service);
    }
}

static slice answer_to(arena *memory, const schema *known, question *asked) {
    answer *out = PROTO_NEW(memory, Grpc__Reflection__V1__ServerReflectionResponse);
    out->valid_host = asked->host;
    out->original_request = asked;
    switch (asked->message_request_case) {
    case ASKS(FILE_BY_FILENAME):
        give_file(memory, known, file_named, asked->file_by_filename, out);
        break;
    case ASKS(FILE_CONTAINING_SYMBOL):
        give_file(memory, known, file_declaring, asked->file_containing_symbol, out);
        break;
    case ASKS(FILE_CONTAINING_EXTENSION):
        give_error(memory, CODE_NOT_FOUND, "this API has no extensions", out);
        break;
    case ASKS(ALL_EXTENSION_NUMBERS_OF_TYPE):
        give_extensions(memory, known, asked->all_extension_numbers_of_type, out);
        break;
    case ASKS(LIST_SERVICES):
        give_services(memory, known, out);
        break;
    default:
        give_error(memory, CODE_INVALID_ARGUMENT, "the request asks for nothing", out);
    }
    return proto_pack(memory, &out->base);
}

static status reflect(void *context, rpc_request *request) {
    schema known;
    TRY(status_as(REASON_INTERNAL, read_schema(request->memory, context, &known)));
    SCOPED(arena_release) arena scratch = {0};
    for (slice bytes; rpc_receive(request, &scratch, &bytes); arena_release(&scratch)) {
        question *asked = NULL;
        TRY(PROTO_UNPACK(&scratch, Grpc__Reflection__V1__ServerReflectionRequest, PROTO_FROM_PEER,
                         bytes, &asked));
        TRY(rpc_send(request, answer_to(&scratch, &known, asked)));
    }
    return OK;
}

void reflection_add(rpc_server *server) {
    static const rpc_method methods[] = {
        {"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", .stream = reflect,
         .flags = RPC_BIDIRECTIONAL},
        {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", .stream = reflect,
         .flags = RPC_BIDIRECTIONAL},
    };
    rpc_server_add(server, methods, COUNT_OF(methods), server);
}
