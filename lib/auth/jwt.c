#include "lib/auth/jwt.h"

#include <openssl/core_names.h>
#include <openssl/ecdsa.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include "lib/base/base64.h"

enum { TOKEN_BYTES_MAX = 32768, RSA_BITS_MIN = 2048, KEYS_MAX = 64 };

/* None that is symmetric, or a public key could be used as the secret. */
typedef struct jwt_algorithm {
    const char *name;
    const char *family; /* "RSA", or a curve. */
    const char *digest;
    int padding;
} jwt_algorithm;

static const jwt_algorithm algorithms[] = {
    {"RS256", "RSA", "SHA256", RSA_PKCS1_PADDING},
    {"RS384", "RSA", "SHA384", RSA_PKCS1_PADDING},
    {"RS512", "RSA", "SHA512", RSA_PKCS1_PADDING},
    {"PS256", "RSA", "SHA256", RSA_PKCS1_PSS_PADDING},
    {"ES256", "P-256", "SHA256", 0},
    {"ES384", "P-384", "SHA384", 0},
};

typedef struct {
    const char *id; /* These two may be NULL. */
    const char *algorithm;
    const char *family;
    EVP_PKEY *public_key;
} signing_key;

struct jwt_keys {
    arena memory;
    signing_key *items;
    size_t count;
};

DEFINE_SCOPED(BIGNUM, BN_free)
DEFINE_SCOPED(ECDSA_SIG, ECDSA_SIG_free)
DEFINE_SCOPED(EVP_MD_CTX, EVP_MD_CTX_free)
DEFINE_SCOPED(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
DEFINE_SCOPED(OSSL_PARAM, OSSL_PARAM_free)
DEFINE_SCOPED(OSSL_PARAM_BLD, OSSL_PARAM_BLD_free)

static const char *text_in(const json_t *object, const char *name) {
    return json_string_value(json_member(object, name));
}

/* Empty if it is absent or not base64url. */
static slice decode(arena *memory, const char *text) {
    size_t length = text == NULL ? 0 : strlen(text);
    uint8_t *bytes = ARENA_ARRAY(memory, uint8_t, length + 1);
    size_t size = 0;
    bool decoded = length > 0 &&
                   base64_decode(text, sodium_base64_VARIANT_URLSAFE_NO_PADDING, "=", bytes, &size);
    return (slice){bytes, decoded ? size : 0};
}

status jwt_parse(arena *memory, const char *text, jwt *out) {
    REQUIRE(strlen(text) <= TOKEN_BYTES_MAX, UNAUTHENTICATED,
            "the token is longer than the limit of %d bytes", TOKEN_BYTES_MAX);
    text_list parts = text_split(memory, text, '.');
    json_t *header = NULL;
    *out = (jwt){0};
    if (parts.count == 3) {
        /* The parser's messages would quote the token. */
        status_release(json_parse(memory, decode(memory, parts.items[0]), &header));
        status_release(json_parse(memory, decode(memory, parts.items[1]), &out->claims));
    }
    REQUIRE(json_is_object(header) && json_is_object(out->claims), UNAUTHENTICATED,
            "the token is neither an API key nor a JWT");
    const char *name = text_in(header, "alg");
    text_list known = {0};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        ARENA_PUSH(memory, known.items, known.count, algorithms[i].name);
        if (name != NULL && text_equal(name, algorithms[i].name)) {
            out->algorithm = &algorithms[i];
        }
    }
    REQUIRE(out->algorithm != NULL, UNAUTHENTICATED, "the token must be signed with one of %s",
            text_join(memory, known, ", "));
    REQUIRE(json_member(header, "crit") == NULL, UNAUTHENTICATED,
            "the token needs an extension (`crit`) that is not supported");
    out->key_id = text_in(header, "kid");
    out->signed_part = (slice){(const uint8_t *)text, (size_t)(strrchr(text, '.') - text)};
    out->signature = decode(memory, parts.items[2]);
    return OK;
}

static BIGNUM *number_of(slice bytes) {
    return BN_bin2bn(bytes.data, (int)bytes.size, NULL);
}

static EVP_PKEY *key_from(const char *type, OSSL_PARAM_BLD *builder) {
    SCOPED(OSSL_PARAM_free) OSSL_PARAM *parameters = OSSL_PARAM_BLD_to_param(builder);
    SCOPED(EVP_PKEY_CTX_free) EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    EVP_PKEY *key = NULL;
    if (EVP_PKEY_fromdata_init(context) == 1) {
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
    }
    return key;
}

static EVP_PKEY *rsa_key(arena *memory, const json_t *jwk) {
    SCOPED(BN_free) BIGNUM *modulus = number_of(decode(memory, text_in(jwk, "n")));
    SCOPED(BN_free) BIGNUM *exponent = number_of(decode(memory, text_in(jwk, "e")));
    SCOPED(OSSL_PARAM_BLD_free) OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus);
    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);
    return BN_num_bits(modulus) < RSA_BITS_MIN ? NULL : key_from("RSA", builder);
}

static EVP_PKEY *curve_key(arena *memory, const json_t *jwk, const char *curve) {
    SCOPED(buffer_release) buffer point = {0};
    buffer_append_byte(&point, POINT_CONVERSION_UNCOMPRESSED);
    buffer_append(&point, decode(memory, text_in(jwk, "x")));
    buffer_append(&point, decode(memory, text_in(jwk, "y")));
    SCOPED(OSSL_PARAM_BLD_free) OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, curve, 0);
    OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point.data, point.size);
    return key_from("EC", builder);
}

static void free_key(void *key) {
    EVP_PKEY_free(key);
}

static void add_key(jwt_keys *keys, const json_t *jwk) {
    const char *type = text_in(jwk, "kty");
    const char *use = text_in(jwk, "use");
    bool is_curve = type != NULL && text_equal(type, "EC");
    signing_key key = {text_in(jwk, "kid"), text_in(jwk, "alg"),
                       is_curve ? text_in(jwk, "crv") : type, NULL};
    if (key.family == NULL || (use != NULL && !text_equal(use, "sig"))) {
        return;
    }
    key.public_key =
        is_curve ? curve_key(&keys->memory, jwk, key.family) : rsa_key(&keys->memory, jwk);
    ERR_clear_error();
    if (key.public_key != NULL) {
        arena_defer(&keys->memory, free_key, key.public_key);
        ARENA_PUSH(&keys->memory, keys->items, keys->count, key);
    }
}

static void destroy_keys(void *block) {
    arena_release(&((jwt_keys *)block)->memory);
}

status jwt_keys_parse(slice json, const jwt_keys **out) {
    SCOPED(shared_release) jwt_keys *keys = shared_new(sizeof *keys, destroy_keys);
    json_t *set = NULL;
    json_t *list = NULL;
    TRY(json_parse(&keys->memory, json, &set));
    TRY(json_required_array(set, "keys", &list));
    for (size_t i = 0; i < json_array_size(list) && keys->count < KEYS_MAX; i++) {
        add_key(keys, json_array_get(list, i));
    }
    *out = TAKE(keys);
    return OK;
}

/* A token has the two numbers side by side, and OpenSSL wants them in DER. */
static slice curve_signature(arena *memory, slice both) {
    SCOPED(ECDSA_SIG_free) ECDSA_SIG *numbers = ECDSA_SIG_new();
    ECDSA_SIG_set0(numbers, number_of(slice_part(both, 0, both.size / 2)),
                   number_of(slice_from(both, both.size / 2)));
    size_t size = (size_t)i2d_ECDSA_SIG(numbers, NULL);
    uint8_t *der = ARENA_ARRAY(memory, uint8_t, size);
    i2d_ECDSA_SIG(numbers, &(uint8_t *){der});
    return (slice){der, size};
}

static bool verifies(const jwt *token, EVP_PKEY *key) {
    SCOPED(arena_release) arena scratch = {0};
    int padding = token->algorithm->padding;
    slice signature = padding == 0 ? curve_signature(&scratch, token->signature) : token->signature;
    SCOPED(EVP_MD_CTX_free) EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_PKEY_CTX *settings = NULL;
    bool is_good = EVP_DigestVerifyInit_ex(context, &settings, token->algorithm->digest, NULL, NULL,
                                           key, NULL) == 1 &&
                   (padding == 0 || EVP_PKEY_CTX_set_rsa_padding(settings, padding) == 1) &&
                   EVP_DigestVerify(context, signature.data, signature.size,
                                    token->signed_part.data, token->signed_part.size) == 1;
    ERR_clear_error();
    return is_good;
}

static bool agree(const char *one, const char *other) {
    return one == NULL || other == NULL || text_equal(one, other);
}

bool jwt_is_signed_by(const jwt *token, const jwt_keys *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        const signing_key *key = &keys->items[i];
        if (agree(key->id, token->key_id) && agree(key->algorithm, token->algorithm->name) &&
            text_equal(key->family, token->algorithm->family) && verifies(token, key->public_key)) {
            return true;
        }
    }
    return false;
}
