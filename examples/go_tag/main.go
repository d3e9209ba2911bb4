// Tags the current snapshots of several tables in one transaction, so that a reader of the tag sees
// them all as they were at one moment.
//
//	go generate
//	go run . nightly sales.orders sales.returns
package main

//go:generate ./generate.sh

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"example/tag/api"
)

// After these codes a commit may or may not have landed. Its request id makes it safe to send again.
const retries = `{"methodConfig": [{
	"name": [{"service": "growler.v1.CatalogService"}],
	"retryPolicy": {
		"maxAttempts": 5, "initialBackoff": "0.1s", "maxBackoff": "5s", "backoffMultiplier": 3,
		"retryableStatusCodes": ["UNAVAILABLE", "UNKNOWN"]
	}
}]}`

// An id of nil requires that the ref does not exist.
func requireRef(ref string, id *int64) *api.TableRequirement {
	assertion := &api.AssertRefSnapshotId{Ref: ref}
	if id != nil {
		assertion.Snapshot = &api.AssertRefSnapshotId_SnapshotId{SnapshotId: *id}
	}
	return &api.TableRequirement{
		Requirement: &api.TableRequirement_AssertRefSnapshotId{AssertRefSnapshotId: assertion},
	}
}

// The change holds only while main is still at the snapshot, and the tag is new.
func addTag(table *api.Identifier, tag string, id int64) *api.Change {
	ref := &api.SnapshotRef{Name: tag, SnapshotId: id, Type: api.RefType_REF_TYPE_TAG}
	return &api.Change{Kind: &api.Change_UpdateTable{UpdateTable: &api.UpdateTable{
		Table:        table,
		Requirements: []*api.TableRequirement{requireRef("main", &id), requireRef(tag, nil)},
		Updates:      []*api.TableUpdate{{Update: &api.TableUpdate_SetSnapshotRef{SetSnapshotRef: ref}}},
	}}}
}

func tagAll(ctx context.Context, client api.CatalogServiceClient, catalog, tag string, names []string) error {
	commit := &api.CommitRequest{Catalog: catalog, RequestId: uuid.Must(uuid.NewV7()).String()}
	for _, name := range names {
		path := strings.Split(name, ".")
		table := &api.Identifier{Namespace: path[:len(path)-1], Name: path[len(path)-1]}
		loaded, err := client.GetTable(ctx, &api.GetTableRequest{
			Catalog: catalog, Table: table, ReferencedSnapshotsOnly: true,
		})
		if err != nil {
			return err
		}
		if loaded.Table.Metadata.CurrentSnapshot == nil {
			return fmt.Errorf("%s has no snapshot to tag", name)
		}
		commit.Changes = append(commit.Changes, addTag(table, tag, loaded.Table.Metadata.GetCurrentSnapshotId()))
	}
	_, err := client.Commit(ctx, commit)
	return err
}

func main() {
	log.SetFlags(0)
	address := flag.String("grpc", "127.0.0.1:8091", "the catalog's gRPC address")
	catalog := flag.String("catalog", "main", "CATALOG or METALAKE.CATALOG")
	flag.Parse()
	if flag.NArg() < 2 {
		log.Fatal("usage: tag [-grpc HOST:PORT] [-catalog NAME] TAG NAMESPACE.TABLE...")
	}
	tag, tables := flag.Arg(0), flag.Args()[1:]

	connection, err := grpc.NewClient(*address,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultServiceConfig(retries))
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if token := os.Getenv("GROWLER_TOKEN"); token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	if err := tagAll(ctx, api.NewCatalogServiceClient(connection), *catalog, tag, tables); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("tagged %s as %s\n", strings.Join(tables, ", "), tag)
}
