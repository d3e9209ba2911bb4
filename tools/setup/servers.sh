# shellcheck shell=bash
# The servers for the tests of GCS, Azure and HDFS. Source common.sh first.

FAKE_GCS_SERVER=github.com/fsouza/fake-gcs-server@v1.56.1
AZURITE=azurite@3.35.0

# Unoptimised, since that takes a third off the build and the tests ask little of it.
install_fake_gcs() {
    say "building $FAKE_GCS_SERVER into .cache/fake-gcs"
    (cd / && GOBIN=$CACHE/fake-gcs CGO_ENABLED=0 go install -gcflags='all=-N -l -dwarf=false' \
        -ldflags='-s -w' "$FAKE_GCS_SERVER")
}

need_fake_gcs() {
    need_go
    need_folder fake-gcs "$FAKE_GCS_SERVER" install_fake_gcs
    PATH=$CACHE/fake-gcs:$PATH
}

need_azurite() {
    need_npm azurite "$AZURITE"
}

need_kdc() {
    need_packages krb5-kdc krb5-admin-server krb5-user
    PATH=$PATH:/usr/sbin
}
