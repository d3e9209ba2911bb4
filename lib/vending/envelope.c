#include "lib/vending/envelope.h"

#include <sodium.h>

#include "lib/base/base64.h"
#include "lib/vending/settings.h"

#define PREFIX ENVELOPE_MARK "1:"
#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

_Static_assert(sizeof(sealing_public_key) == crypto_box_PUBLICKEYBYTES, "an X25519 key");
_Static_assert(sizeof(envelope_binding) == 81, "its bytes are stored, so it has no padding");

sealing_key_id envelope_key_id(const sealing_public_key *key) {
    uint8_t hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, key->bytes, sizeof key->bytes, NULL, 0);
    sealing_key_id id;
    sodium_bin2hex(id.text, sizeof id.text, hash, sizeof id.text / 2);
    return id;
}

/* Each value ends in a NUL, so that no two lists of them read alike. */
static slice binding_values(arena *memory, const storage_system *system, properties catalog) {
    buffer values = {0};
    for (size_t i = 0; system != NULL && i < system->setting_count; i++) {
        if (system->settings[i].flags & SETTING_BINDS) {
            const char *typed = settings_get(memory, catalog, system->settings[i].key);
            slice value = slice_of_text(typed == NULL ? "" : typed);
            while (value.size > 0 && value.data[value.size - 1] == '/') {
                value.size--;
            }
            buffer_append(&values, value);
            buffer_append_byte(&values, 0);
        }
    }
    return arena_adopt(memory, &values);
}

status envelope_bind(const cloud_account *account, const char *key, envelope_binding *out) {
    SCOPED(arena_release) arena scratch = {0};
    *out = (envelope_binding){0};
    REQUIRE(uuid_parse(account->catalog_uuid, &out->catalog), INVALID_ARGUMENT,
            "`%s` is not a catalog's uuid", account->catalog_uuid);
    slice name = slice_of_text(account_key(&scratch, account, key));
    crypto_generichash(out->name_hash, sizeof out->name_hash, name.data, name.size, NULL, 0);
    const storage_system *system = system_for_key(key);
    slice values = binding_values(&scratch, system, account->settings);
    crypto_generichash(out->settings_hash, sizeof out->settings_hash, values.data, values.size,
                       NULL, 0);
    vending_settings settings;
    TRY(settings_read(&scratch, account->settings, &settings));
    for (size_t i = 0; i < settings.provider_count; i++) {
        const provider_kind *kind = settings.providers[i].kind;
        out->may_hand_out |= kind->hands_out_secrets && system_of_provider(kind) == system;
    }
    return OK;
}

status envelope_seal(arena *memory, const sealing_public_key *key, const envelope_binding *binding,
                     const char *secret, const char **out) {
    ASSERT(sodium_init() >= 0);
    slice text = slice_of_text(secret);
    size_t clear_size = sizeof *binding + text.size;
    uint8_t *clear = ARENA_ARRAY(memory, uint8_t, clear_size);
    memcpy(clear, binding, sizeof *binding);
    memcpy(clear + sizeof *binding, text.data, text.size);
    size_t box_size = crypto_box_SEALBYTES + clear_size;
    uint8_t *box = ARENA_ARRAY(memory, uint8_t, box_size);
    bool sealed = crypto_box_seal(box, clear, clear_size, key->bytes) == 0;
    sodium_memzero(clear, clear_size);
    REQUIRE(sealed, INVALID_ARGUMENT, "the sealing key is not a usable public key");

    size_t encoded_size = sodium_base64_encoded_len(box_size, BASE64);
    char *encoded = ARENA_ARRAY(memory, char, encoded_size);
    sodium_bin2base64(encoded, encoded_size, box, box_size, BASE64);
    *out = arena_printf(memory, PREFIX "%s:%s", envelope_key_id(key).text, encoded);
    return OK;
}

bool envelope_is_sealed(const char *value) {
    return text_starts_with(value, ENVELOPE_MARK);
}

status envelope_parse(arena *memory, const char *value, sealing_key_id *key, slice *box) {
    REQUIRE(text_starts_with(value, PREFIX), INVALID_ARGUMENT,
            "it is not sealed in a form that this release knows");
    const char *id = value + strlen(PREFIX);
    size_t id_length = strspn(id, "0123456789abcdef");
    REQUIRE(id_length == sizeof key->text - 1 && id[id_length] == ':', INVALID_ARGUMENT,
            "its sealed value is malformed");
    *key = (sealing_key_id){0};
    memcpy(key->text, id, id_length);

    const char *encoded = id + id_length + 1;
    size_t length = strlen(encoded);
    uint8_t *bytes = ARENA_ARRAY(memory, uint8_t, length);
    size_t size = 0;
    REQUIRE(base64_decode(encoded, BASE64, NULL, bytes, &size) &&
                size >= crypto_box_SEALBYTES + sizeof(envelope_binding),
            INVALID_ARGUMENT, "its sealed value is malformed");
    *box = (slice){bytes, size};
    return OK;
}
