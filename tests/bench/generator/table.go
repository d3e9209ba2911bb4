package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"
)

const schema = `{"type": "struct", "schema-id": 0, "fields": [
{"id": 1, "name": "id", "required": true, "type": "long"},
{"id": 2, "name": "at", "required": true, "type": "timestamptz"},
{"id": 3, "name": "customer", "required": false, "type": "string"},
{"id": 4, "name": "amount", "required": false, "type": "decimal(12, 2)"},
{"id": 5, "name": "note", "required": false, "type": "string"}]}`

const (
	expiryPeriod = 10 // Every tenth commit also removes the snapshots past those retained.
	bytesInRow   = 60
)

// A version is what a writer knows of a table.
type version struct {
	uuid, location string
	head, sequence int64
	rows           int64
	snapshots      []int64  // Oldest first. Only REST writers keep them.
	manifests      []string // In the head's list. Only a gRPC writer with a table to itself keeps them.
}

// A table is one that the run writes or reads, with what was acknowledged of it.
type table struct {
	namespace, name string
	start           version

	lock                  sync.Mutex
	commits, rows, doubts int64
}

func (t *table) path() string { return "namespaces/" + t.namespace + "/tables/" + t.name }

func (t *table) acknowledge(commits, rows int64) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.commits += commits
	t.rows += rows
}

// A commit that failed for any reason but a conflict may have landed.
func (t *table) doubt() {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.doubts++
}

func parseVersion(reply []byte) (found version, err error) {
	var result struct {
		Metadata struct {
			UUID      string `json:"table-uuid"`
			Location  string `json:"location"`
			Head      int64  `json:"current-snapshot-id"`
			Sequence  int64  `json:"last-sequence-number"`
			Snapshots []struct {
				ID      int64 `json:"snapshot-id"`
				Summary struct {
					Rows string `json:"total-records"`
				}
			}
		}
	}
	err = json.Unmarshal(reply, &result)
	shown := result.Metadata
	found = version{uuid: shown.UUID, location: shown.Location, head: max(shown.Head, 0), sequence: shown.Sequence}
	for _, each := range shown.Snapshots {
		found.snapshots = append(found.snapshots, each.ID)
		if each.ID == found.head {
			found.rows, err = strconv.ParseInt(each.Summary.Rows, 10, 64)
		}
	}
	return found, err
}

func (t *table) create(rest *restConnection) (version, error) {
	body := fmt.Appendf(nil, `{"name": %q, "schema": %s, "stage-create": false, "properties": {"format-version": "2"}}`, t.name, schema)
	_, reply, err := rest.send("POST", "namespaces/"+t.namespace+"/tables", "", body)
	if err != nil {
		return version{}, err
	}
	return parseVersion(reply)
}

func (t *table) load(rest *restConnection) (version, error) {
	_, reply, err := rest.send("GET", t.path(), "", nil)
	if err != nil {
		return version{}, err
	}
	return parseVersion(reply)
}

// Each commit takes one sequence number and adds its own number of rows, so a commit that is lost or
// applied twice shows in both.
func (t *table) verify(final version) error {
	commits, rows := final.sequence-t.start.sequence, final.rows-t.start.rows
	if commits < t.commits || commits > t.commits+t.doubts || rows < t.rows || (t.doubts == 0 && rows != t.rows) {
		return fmt.Errorf("%s has %d commits and %d rows, but %d and %d were acknowledged, with %d in doubt",
			t.name, commits, rows, t.commits, t.rows, t.doubts)
	}
	return nil
}

func randomRows() int64 { return 100_000 + rand.Int64N(900_000) }

func randomUUID() string { return formatUUID(rand.Int64N(1<<48), 4) }

func newRequestID() string { return formatUUID(time.Now().UnixMilli(), 7) }

func formatUUID(start int64, kind int) string {
	return fmt.Sprintf("%08x-%04x-%d%03x-8%03x-%012x", start>>16, start&0xffff, kind,
		rand.N(1<<12), rand.N(1<<12), rand.Int64N(1<<48))
}
