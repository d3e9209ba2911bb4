/* What callers show to say who they are or where they were, and sealed secrets. */
#include <sodium.h>

#include "lib/auth/api_key.h"
#include "lib/auth/jwt.h"
#include "lib/vending/envelope.h"
#include "services/catalog/core/entries.h"
#include "tests/fuzz/fuzz.h"

#define KEY "growler_key_0101010101010101010101010101010101010101010101010101010101010101"
#define PROXY "10.1.0.1"
#define RSA_PART "________________________________________________________________"
/* The curve's generator, and a modulus of all ones. Nothing here is signed with either. */
#define KEY_SET                                                                                 \
    "{'keys':[{'kty':'EC','crv':'P-256','kid':'e','use':'sig','alg':'ES256',"                   \
    "'x':'axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY',"                                        \
    "'y':'T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU'},{'kty':'RSA','e':'AQAB','n':'" RSA_PART \
        RSA_PART RSA_PART RSA_PART RSA_PART RSA_PART "'}]}"

enum { NOW_MS = 1000, EXPIRY_MS = 2000 };

static arena lasting;

static const char *base64(arena *memory, slice bytes) {
    const int variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
    size_t size = sodium_base64_encoded_len(bytes.size, variant);
    return sodium_bin2base64(ARENA_ARRAY(memory, char, size), size, bytes.data, bytes.size,
                             variant);
}

static const char *jwt_of(arena *memory, slice header, slice claims, slice signature) {
    return arena_printf(memory, "%s.%s.%s", base64(memory, header), base64(memory, claims),
                        base64(memory, signature));
}

static void try_jwt(arena *memory, slice input) {
    static const jwt_keys *keys;
    if (keys == NULL) {
        CHECK_OK(jwt_keys_parse(fuzz_quoted(memory, KEY_SET), &keys));
    }
    jwt token;
    CHECK(!accepted(jwt_parse(memory, arena_text_from(memory, input), &token)) ||
          !jwt_is_signed_by(&token, keys));
}

/* The header, the claims and the signature on a line each, so that they are changed unencoded. */
static void try_jwt_parts(arena *memory, slice input) {
    const char **lines = fuzz_lines(memory, input, 3);
    try_jwt(memory, slice_of_text(jwt_of(memory, slice_of_text(lines[0]), slice_of_text(lines[1]),
                                         slice_of_text(lines[2]))));
}

static void try_key_set(arena *memory, slice input) {
    const jwt_keys *keys = NULL;
    if (accepted_as_argument(jwt_keys_parse(input, &keys))) {
        arena_hold(memory, keys);
        const char *header = input.size % 2 ? "{'alg':'ES256','kid':'e'}" : "{'alg':'PS256'}";
        const uint8_t signature[64] = {1, [63] = 1};
        jwt token;
        CHECK_OK(jwt_parse(
            memory,
            jwt_of(memory, fuzz_quoted(memory, header), slice_of_text("{}"), SLICE_OF(signature)),
            &token));
        CHECK(!jwt_is_signed_by(&token, keys));
    }
}

/* Only the key itself passes, and the one token that was made from it. */
static void try_api_key(arena *memory, slice input) {
    static api_key_claim own;
    static api_key_claim issued;
    if (own.id == NULL) {
        CHECK_OK(api_key_parse(&lasting, KEY, &own));
        CHECK_OK(api_key_parse(&lasting, api_key_issue_token(&lasting, KEY, EXPIRY_MS), &issued));
    }
    const char *bearer = arena_text_from(memory, input);
    api_key_claim claim;
    if (accepted(api_key_parse(memory, bearer, &claim))) {
        CHECK(api_key_is_ours(bearer));
        CHECK(accepted(api_key_verify(&claim, SLICE_OF(own.derived), NOW_MS)) ==
              (claim.is_token ? slice_equal(claim.token, issued.token)
                              : text_equal_ignoring_case(bearer, KEY)));
    }
}

static void try_identity_header(arena *memory, slice input) {
    if (exposure_of_process()->proxies == NULL) {
        CHECK_OK(exposure_adopt(&lasting, (exposure){.proxies = "10.1.0.0/16"}));
    }
    const char *header = arena_text_from(memory, input);
    const char *workload = exposure_workload(memory, PROXY, NULL, header);
    CHECK(workload == NULL ||
          (text_starts_with(workload, "spiffe://") && strstr(header, workload) != NULL));
    CHECK(exposure_workload(memory, "10.2.0.1", NULL, header) == NULL);
    /* Nothing that a client writes before the proxy's own hop names anybody else. */
    const char *last = exposure_workload(memory, PROXY, NULL,
                                         arena_printf(memory, "%s,By=x;URI=spiffe://a/b", header));
    CHECK(last == NULL || text_equal(last, "spiffe://a/b"));
    peer from = peer_from(memory, PROXY, workload, input, input);
    CHECK(text_is_valid(slice_of_text(from.authorization)));
}

static void try_envelope(arena *memory, slice input) {
    const char *value = arena_text_from(memory, input);
    sealing_key_id id;
    slice box;
    if (accepted_as_argument(envelope_parse(memory, value, &id, &box))) {
        CHECK(box.size >= crypto_box_SEALBYTES + sizeof(envelope_binding));
        CHECK_TEXT(arena_printf(memory, "growler-sealed:1:%s:%s", id.text, base64(memory, box)),
                   value);
    }
}

static bool shows_all(UNUSED const void *context, UNUSED const StoredEntry *entry) {
    return true;
}

static void try_page_token(arena *memory, slice input) {
    static const char *const names[] = {"a", "ab", "b", "é"};
    static state registry;
    for (size_t i = 0; i < COUNT_OF(names) && directory_get(&registry.entries, i + 1) == NULL;
         i++) {
        StoredEntry *entry = PROTO_NEW(memory, StoredEntry);
        entry->id = i + 1;
        entry->name = names[i];
        entry->kind_case = STORED_ENTRY__KIND_METALAKE;
        entry->metalake = PROTO_NEW(memory, StoredMetalakeEntry);
        CHECK_OK(directory_put(&registry.entries, entry));
    }
    entry_page found;
    page_request page = {2, arena_text_from(memory, input)};
    if (accepted_as_argument(list_entries(memory, &registry, NO_PARENT, STORED_ENTRY__KIND_METALAKE,
                                          page, (entry_filter){shows_all, NULL}, &found))) {
        CHECK(found.page.names.count <= page.size);
        for (size_t i = 0; i < found.page.names.count; i++) {
            const char *hex = text_hex(memory, slice_of_text(found.page.names.items[i]));
            CHECK(strcasecmp(hex, page.token) > 0);
        }
    }
}

void fuzz_input(arena *memory, slice input) {
    static const fuzz_parser parsers[] = {
        {'j', try_jwt},      {'J', try_jwt_parts},       {'k', try_key_set},   {'a', try_api_key},
        {'e', try_envelope}, {'i', try_identity_header}, {'p', try_page_token}};
    fuzz_dispatch(memory, input, parsers, COUNT_OF(parsers));
}

void fuzz_make_seeds(arena *memory) {
    fuzz_seed_for('j', slice_of_text(jwt_of(memory, fuzz_quoted(memory, "{'alg':'RS256'}"),
                                            slice_of_text("{}"), slice_of_text("signature"))));
    fuzz_seed_text("J{'alg':'ES256','kid':'e'}\n{'sub':'a','exp':1e9}\n" RSA_PART);
    fuzz_seed_text("k" KEY_SET);
    fuzz_seed_text("a" KEY);
    fuzz_seed_for('a', slice_of_text(api_key_issue_token(memory, KEY, EXPIRY_MS)));
    fuzz_seed_text("egrowler-sealed:1:0123456789abcdef:" RSA_PART RSA_PART RSA_PART);
    fuzz_seed_text("iBy=spiffe://a/p;URI=spiffe://a/x,Subject='CN=\\',;';URI=spiffe://a/c");
    fuzz_seed_text("p6162");
}
