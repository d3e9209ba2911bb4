package main

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Kind says what a group's accounts are, and how they are committed to.
type Kind string

const (
	// Tables. A transfer requires both of its tables to be where the client saw them.
	Bank Kind = "bank"
	// Two tables, or two models. An append requires nothing, so a second run of it would succeed.
	Tables Kind = "tables"
	Models Kind = "models"
)

// A Group is a namespace of accounts. This file has the requests for it.
type Group struct {
	kind          Kind
	size, clients int

	lock    sync.Mutex
	view    books // The newest that its clients have seen.
	history History
}

func newGroup(kind Kind, number, size, clients int) *Group {
	name := fmt.Sprint(kind, number)
	return &Group{kind: kind, size: size, clients: clients, view: oneAtATime.Init().(books), history: History{Name: name}}
}

func (g *Group) identifier(account int) object {
	return object{"namespace": []string{g.history.Name}, "name": fmt.Sprint("a", account)}
}

func (g *Group) restPath(account int) string {
	return fmt.Sprintf("namespaces/%s/tables/a%d", g.history.Name, account)
}

func propertiesOf(account Account) object {
	return object{"last": fmt.Sprint(account.Last), "balance": fmt.Sprint(account.Balance)}
}

func (g *Group) creation() []object {
	changes := []object{{"createNamespace": object{"levels": []string{g.history.Name}}}}
	opening := propertiesOf(Account{Balance: openingBalance})
	schema := object{"fields": []object{{"name": "id", "type": "long"}}}
	for account := range g.size {
		name := g.identifier(account)
		if g.kind == Models {
			changes = append(changes, object{"createModel": object{"identifier": name, "properties": opening}})
		} else {
			definition := object{"schema": schema, "properties": opening}
			changes = append(changes, object{"createTable": object{"table": name, "definition": definition}})
		}
	}
	return changes
}

// after gives an account as the commit leaves it, if it was as in `view`.
func (c Commit) after(view books, side int) Account {
	before := view[c.Accounts[side]]
	return Account{before.Count + 1, c.ID, before.Balance + (2*side-1)*c.Amount}
}

// No engine reads these tables, so their manifests are only names.
func fileOf(commit Commit) string { return fmt.Sprintf("s3://nowhere/%d.avro", commit.ID) }

// A transfer replaces each table's one snapshot, so that a long run stays small.
func (g *Group) grpcChanges(commit Commit, view books) (changes []object) {
	for side, account := range commit.Accounts {
		name, after, parent := g.identifier(account), commit.after(view, side), commit.Follows[side]
		label := fmt.Sprint(commit.ID)
		updates := []object{{"setProperties": object{"updates": propertiesOf(after)}}}
		switch g.kind {
		case Models:
			version := object{"model": name, "comment": label, "uris": object{"main": fmt.Sprintf("s3://nowhere/%d-%d", commit.ID, side)}}
			changes = append(changes, object{"createModelVersion": version},
				object{"updateModel": object{"identifier": name, "properties": object{"set": propertiesOf(after)}}})
		case Tables:
			manifest := object{"manifestPath": fileOf(commit), "manifestLength": 1, "addedFilesCount": 1, "addedRowsCount": 1,
				"existingFilesCount": 0, "existingRowsCount": 0, "deletedFilesCount": 0, "deletedRowsCount": 0}
			updates = append(updates,
				object{"commitManifests": object{"added": []object{manifest}, "summary": object{"id": label}}})
			changes = append(changes, object{"updateTable": object{"table": name, "updates": updates}})
		case Bank:
			head := object{"ref": "main"}
			if parent != 0 {
				head["snapshotId"] = parent
			}
			updates = append(updates,
				object{"addSnapshot": object{"snapshotId": commit.ID, "sequenceNumber": after.Count, "operation": "append",
					"timestampMs": time.Now().UnixMilli(), "manifestList": fileOf(commit)}},
				object{"setSnapshotRef": object{"name": "main", "snapshotId": commit.ID}},
				object{"removeSnapshots": object{"snapshotIds": []int64{parent}}})
			changes = append(changes, object{"updateTable": object{
				"table": name, "requirements": []object{{"assertRefSnapshotId": head}}, "updates": updates}})
		}
	}
	return changes
}

func (g *Group) restTransfer(commit Commit, view books) object {
	var changes []object
	for side, account := range commit.Accounts {
		after, parent := commit.after(view, side), commit.Follows[side]
		head := object{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": nil}
		if parent != 0 {
			head["snapshot-id"] = parent
		}
		snapshot := object{"snapshot-id": commit.ID, "sequence-number": after.Count, "manifest-list": fileOf(commit),
			"timestamp-ms": time.Now().UnixMilli(), "summary": object{"operation": "append"}}
		changes = append(changes, object{"identifier": g.identifier(account), "requirements": []object{head},
			"updates": []object{
				{"action": "set-properties", "updates": propertiesOf(after)},
				{"action": "add-snapshot", "snapshot": snapshot},
				{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": commit.ID},
				{"action": "remove-snapshots", "snapshot-ids": []int64{parent}},
			}})
	}
	return object{"table-changes": changes}
}

type accountProperties struct {
	Last    int64 `json:",string"`
	Balance int   `json:",string"`
}

// A tableReply fits gRPC's Table and REST's LoadTableResult.
type tableReply struct {
	MetadataLocation string
	RestLocation     string `json:"metadata-location"`
	Metadata         struct {
		Properties accountProperties
		Snapshots  []struct {
			Summary struct {
				ID int64 `json:",string"`
			}
		}
	}
}

// The server numbers a table's versions in the names of their files.
func (t tableReply) account() Account {
	number, _, _ := strings.Cut(path.Base(t.MetadataLocation+t.RestLocation), "-")
	return Account{must(strconv.Atoi(number)), t.Metadata.Properties.Last, t.Metadata.Properties.Balance}
}

func (g *Group) readOne(catalog Catalog, account int) (Account, error) {
	if g.kind == Models {
		var reply struct {
			Model struct {
				NextVersion int
				Properties  accountProperties
			}
		}
		err := catalog.Call("GetModel", object{"model": g.identifier(account)}, &reply)
		return Account{reply.Model.NextVersion, reply.Model.Properties.Last, reply.Model.Properties.Balance}, err
	}
	var reply struct{ Table tableReply }
	request := object{"table": g.identifier(account), "referencedSnapshotsOnly": true}
	if err := catalog.Call("GetTable", request, &reply); err != nil {
		return Account{}, err
	}
	return reply.Table.account(), nil
}

func (g *Group) readOneOverRest(catalog Catalog, account int) (Account, error) {
	var reply tableReply
	if err := catalog.Rest(g.restPath(account), "", nil, &reply); err != nil {
		return Account{}, err
	}
	return reply.account(), nil
}

// A transaction that updates nothing is a consistent read of several tables.
func (g *Group) readAll(catalog Catalog) (map[int]Account, error) {
	var changes []object
	for account := range g.size {
		changes = append(changes, object{"updateTable": object{"table": g.identifier(account),
			"requirements": []object{{"assertCurrentSchemaId": 0}}}})
	}
	var reply struct{ Results []struct{ Table tableReply } }
	err := catalog.Call("Commit", object{"changes": changes, "includeMetadata": true}, &reply)
	seen := map[int]Account{}
	for account, result := range reply.Results {
		seen[account] = result.Table.account()
	}
	return seen, err
}

// readList gives the ids of the appends that an account holds, in order.
func (g *Group) readList(catalog Catalog, account int) (ids []int64, err error) {
	if g.kind == Tables {
		var reply struct{ Table tableReply }
		err = catalog.Call("GetTable", object{"table": g.identifier(account)}, &reply)
		for _, snapshot := range reply.Table.Metadata.Snapshots {
			ids = append(ids, snapshot.Summary.ID)
		}
		return ids, err
	}
	for token, more := "", true; more && err == nil; more = token != "" {
		var page struct {
			NextPageToken string
			ModelVersions []struct {
				Comment int64 `json:",string"`
			}
		}
		err = catalog.Call("ListModelVersions", object{"model": g.identifier(account), "pageToken": token}, &page)
		for _, version := range page.ModelVersions {
			ids = append(ids, version.Comment)
		}
		token = page.NextPageToken
	}
	return ids, err
}

// readFinal completes the history. Nothing else may be running.
func (g *Group) readFinal(catalog Catalog) error {
	for account := range g.size {
		final, err := g.readOne(catalog, account)
		if err != nil {
			return err
		}
		g.history.Final = append(g.history.Final, final)
		if g.kind != Bank {
			ids, err := g.readList(catalog, account)
			if err != nil {
				return err
			}
			g.history.Lists = append(g.history.Lists, ids)
		}
	}
	return nil
}
