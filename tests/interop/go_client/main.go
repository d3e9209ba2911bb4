//go:build generated

// Commits to two tables at once with the generated client, and prints what came of it.
// test_go_client.py generates the package api, and builds this with the tag above.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"growler.test/client/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func table(name string) *api.Identifier {
	return &api.Identifier{Namespace: []string{"bank"}, Name: name}
}

func create(name string) *api.Change {
	schema := &api.Schema{Fields: []*api.SchemaField{{Name: "id", Type: "long"}}}
	return &api.Change{Kind: &api.Change_CreateTable{CreateTable: &api.CreateTable{
		Table:      table(name),
		Definition: &api.TableDefinition{Schema: schema},
	}}}
}

// Adds a snapshot, if the table's schema is the one given.
func advance(name string, schemaID int32, sequence int64) *api.Change {
	id := math.MaxInt64 - sequence
	snapshot := &api.Snapshot{
		SnapshotId:     id,
		SequenceNumber: sequence,
		TimestampMs:    time.Now().UnixMilli(),
		ManifestList:   fmt.Sprintf("file:///nowhere/snap-%d.avro", id),
		Operation:      "append",
		Summary:        map[string]string{"a": "1", "b": "2", "c": "3", "d": "4"},
	}
	ref := &api.SnapshotRef{Name: "main", SnapshotId: id}
	return &api.Change{Kind: &api.Change_UpdateTable{UpdateTable: &api.UpdateTable{
		Table: table(name),
		Requirements: []*api.TableRequirement{{
			Requirement: &api.TableRequirement_AssertCurrentSchemaId{AssertCurrentSchemaId: schemaID},
		}},
		Updates: []*api.TableUpdate{
			{Update: &api.TableUpdate_AddSnapshot{AddSnapshot: snapshot}},
			{Update: &api.TableUpdate_SetSnapshotRef{SetSnapshotRef: ref}},
		},
	}}}
}

func main() {
	connection := must(grpc.NewClient(os.Args[1], grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer connection.Close()
	catalog := api.NewCatalogServiceClient(connection)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	must(catalog.CreateNamespace(ctx, &api.CreateNamespaceRequest{Namespace: []string{"bank"}}))
	must(catalog.Commit(ctx, &api.CommitRequest{Changes: []*api.Change{create("debits"), create("credits")}}))

	transfer := &api.CommitRequest{
		RequestId: "transfer-1",
		Changes:   []*api.Change{advance("debits", 0, 1), advance("credits", 0, 1)},
	}
	for range 2 {
		fmt.Println("replayed:", must(catalog.Commit(ctx, transfer)).Replayed)
	}

	_, err := catalog.Commit(ctx, &api.CommitRequest{
		Changes: []*api.Change{advance("debits", 0, 2), advance("credits", 7, 2)},
	})
	for _, detail := range status.Convert(err).Details() {
		fmt.Println("refused:", status.Code(err), detail.(*errdetails.ErrorInfo).Reason)
	}

	for _, name := range []string{"debits", "credits"} {
		loaded := must(catalog.GetTable(ctx, &api.GetTableRequest{Table: table(name)}))
		fmt.Println(name+":", loaded.Table.Metadata.GetCurrentSnapshotId())
	}
}
