#include "lib/service/passed_flags.h"

flag_list catalog_flags(arena *memory, catalog_options *out) {
    const flag flags[] = {
        {"oidc-issuer", "URL", "An OpenID Connect issuer whose tokens are believed.",
         .text = &out->oidc_issuer},
        {"oidc-audience", "NAME", "The audience that they must have.", .text = &out->oidc_audience},
        {"oidc-jwks-url", "URL", "The issuer's keys. By default, where its discovery says.",
         .text = &out->oidc_keys_url},
        {"oidc-principal-claim", "NAME", "The claim that names the caller. By default, sub.",
         .text = &out->oidc_principal_claim},
        {"oidc-groups-claim", "NAME", "The claim that lists its groups. By default, groups.",
         .text = &out->oidc_groups_claim},
        {"file-roots", "LIST", "With --auth, the local folders that may hold objects.",
         .text = &out->file_roots},
        {"peers", "LIST", "Each replica's gRPC HOST:PORT, so that commits go to the last writer.",
         .text = &out->peers},
    };
    return flags_join(memory, (flag_list)FLAG_LIST(flags), (flag_list){0});
}

flag_list vendor_flags(arena *memory, vendor_choices *out) {
    const flag flags[] = {
        {"store-role", "ARN", "A role that reaches the store, so that commits skip the vendor.",
         .text = &out->store_role},
        {"sealing-key", "FILE",
         "The key to stored secrets. By default, in $XDG_STATE_HOME/growler.",
         .text = &out->sealing_key},
        {"secrets-dir", "DIR", "The only folder whose files catalog properties may name.",
         .text = &out->secrets_dir},
        {"webhook-url", "URL", "The broker behind the credential provider `webhook`.",
         .text = &out->webhook_url},
        {"webhook-schemes", "LIST",
         "The schemes that it serves, with commas between. By default, all.",
         .text = &out->webhook_schemes},
        {"allowed-roles", "LIST",
         "The only cloud roles that catalogs may name. `*` matches any text.",
         .text = &out->allowed_roles},
        {"allowed-locations", "LIST", "The only cloud folders that catalogs may reach.",
         .text = &out->allowed_locations},
        {"no-seccomp", NULL, "Leaves the vendor's system calls unfiltered.",
         .boolean = &out->unconfined},
    };
    return flags_join(memory, (flag_list)FLAG_LIST(flags), (flag_list){0});
}
