#!/usr/bin/env bash
# Fills the services' volumes with what they lack: the sealing key, and a certificate for each.
set -euo pipefail
umask 077
services=(catalog vendor compactor)

if [[ ! -e /var/lib/growler-vendor/sealing.key ]]; then
    growler keygen /var/lib/growler-vendor/sealing.key
fi

has_certificates() {
    for service in "${services[@]}"; do
        [[ -s /var/lib/growler-$service/tls.crt ]] || return 1
        cmp --silent /var/lib/growler-{catalog,"$service"}/ca.crt || return 1
    done
}

# certify NAME ARGUMENT...
certify() {
    openssl req -x509 -config /dev/null -days 3650 -subj "/CN=$1" -noenc \
        -newkey ec -pkeyopt ec_paramgen_curve:P-256 "${@:2}"
}

if has_certificates; then
    exit
fi

# The authority's key ends with this container, so nobody can issue a service's identity again.
certify growler-ca -keyout /tmp/ca.key -out /tmp/ca.crt \
    -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign
for service in "${services[@]}"; do
    cd "/var/lib/growler-$service"
    names=URI:spiffe://growler/$service,DNS:$service,DNS:localhost,IP:127.0.0.1
    certify "$service" -CA /tmp/ca.crt -CAkey /tmp/ca.key -keyout tls.key -out tls.crt \
        -addext "subjectAltName=$names" -addext extendedKeyUsage=serverAuth,clientAuth
    cp /tmp/ca.crt ca.crt
done
