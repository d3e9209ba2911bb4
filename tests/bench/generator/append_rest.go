package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"
)

// The updates and summary of Spark's append of one file.
const appendRequest = `{"requirements":[{"type":"assert-table-uuid","uuid":%[1]q},` +
	`{"type":"assert-ref-snapshot-id","ref":"main","snapshot-id":%[2]s}],"updates":[` +
	`{"action":"add-snapshot","snapshot":{"sequence-number":%[3]d,"snapshot-id":%[4]d,%[5]s` +
	`"timestamp-ms":%[6]d,"summary":{"operation":"append","spark.app.id":"application_1766000000000_0001",` +
	`"added-data-files":"1","added-records":"%[7]d","added-files-size":"%[8]d","changed-partition-count":"1",` +
	`"total-records":"%[9]d","total-files-size":"%[10]d","total-data-files":"%[3]d","total-delete-files":"0",` +
	`"total-position-deletes":"0","total-equality-deletes":"0","engine-version":"4.1.4","engine-name":"spark"},` +
	`"manifest-list":"%[11]s/metadata/snap-%[4]d-1-%[12]s.avro","schema-id":0}},` +
	`{"action":"set-snapshot-ref","ref-name":"main","snapshot-id":%[4]d,"type":"branch"}%[13]s]}`

// Appends to the version that the writer knows, and moves that on.
func (w *writer) appendOverRest(t *table, known *version) error {
	id, rows, sequence := 1+rand.Int64N(1<<62), randomRows(), known.sequence+1
	expected, parent, expiry := "null", "", ""
	if known.head != 0 {
		expected = fmt.Sprint(known.head)
		parent = `"parent-snapshot-id":` + expected + ","
	}
	kept := append(known.snapshots, id)
	if old := len(kept) - w.order.Retained; old > 0 && sequence%expiryPeriod == 0 {
		expiry = fmt.Sprintf(`,{"action":"remove-snapshots","snapshot-ids":%s}`, must(json.Marshal(kept[:old])))
		kept = kept[old:]
	}
	body := fmt.Appendf(nil, appendRequest, known.uuid, expected, sequence, id, parent, time.Now().UnixMilli(),
		rows, rows*bytesInRow, known.rows+rows, (known.rows+rows)*bytesInRow, known.location, randomUUID(), expiry)
	if _, _, err := w.nextRest().send("POST", t.path(), "", body); err != nil {
		return err
	}
	known.head, known.sequence, known.rows, known.snapshots = id, sequence, known.rows+rows, kept
	t.acknowledge(1, rows)
	return nil
}
