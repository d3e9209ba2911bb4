#!/bin/sh
# generate.sh [PROTOS] writes the package api from Growler's protos. It needs protoc.
set -eu
protos=${1-../../protos}
module=$(go list -m)

# The protos name no Go package, so each is mapped to this module's.
options=module=$module
for file in "$protos"/growler/v1/*.proto; do
    options=$options,Mgrowler/v1/${file##*/}=$module/api
done

protoc -I"$protos" \
    --plugin=protoc-gen-go="$(go tool -n protoc-gen-go)" --go_out="$options:." \
    --plugin=protoc-gen-go-grpc="$(go tool -n protoc-gen-go-grpc)" --go-grpc_out="$options:." \
    "$protos"/growler/v1/*.proto
