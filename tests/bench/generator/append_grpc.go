package main

import (
	"strconv"
)

// As Iceberg's `commit.manifest.min-count-to-merge`.
const manifestsToMerge = 100

// A ManifestFile with one new data file, and `oldFiles` that it has merged.
func manifestEntry(path string, rows, oldFiles, oldRows int64) message {
	entry := newMessage().text(1, path).number(2, 7000+100*oldFiles)
	if oldFiles > 0 {
		entry = entry.number(6, 1)
	}
	return entry.number(8, 1).number(9, oldFiles).number(10, 0).number(11, rows).number(12, oldRows).number(13, 0)
}

// A TableUpdate with `commit_manifests`, and the version that follows from it but for its head.
func nextAppend(known version, merges bool) (message, version) {
	rows, path := randomRows(), known.location+"/metadata/"+randomUUID()+"-m0.avro"
	commit := newMessage().nested(5, newMessage().text(1, "added-files-size").text(2, strconv.FormatInt(rows*bytesInRow, 10)))
	if merges {
		commit = commit.nested(3, manifestEntry(path, rows, known.sequence, known.rows)).number(6, known.head)
		for _, old := range known.manifests {
			commit = commit.text(4, old)
		}
		known.manifests = nil
	} else {
		commit = commit.nested(3, manifestEntry(path, rows, 0, 0))
	}
	known.head, known.sequence, known.rows = 0, known.sequence+1, known.rows+rows
	known.manifests = append(known.manifests, path)
	return newMessage().nested(24, commit), known
}

// Makes `count` appends in one commit, and moves the writer's version on. A writer that knows all of
// the table's manifests merges them now and then, for which it asks for the snapshot before.
func (w *writer) appendOverGrpc(t *table, known *version, count int) error {
	mayMerge := !w.shares && t.start.sequence == 0
	update, next := newMessage().nested(1, newMessage().text(1, t.namespace).text(2, t.name)), *known
	for range count {
		var appended message
		appended, next = nextAppend(next, mayMerge && next.head != 0 && len(next.manifests) >= w.mergeAt(next))
		update = update.nested(3, appended)
	}
	if !mayMerge {
		next.manifests = nil
	}
	if next.sequence%expiryPeriod == 0 {
		update = update.nested(3, newMessage().nested(25, newMessage().number(1, 1).number(2, int64(w.order.Retained))))
	}
	request := newMessage().nested(2, newMessage().nested(1, update)).text(3, newRequestID())
	wantsHead := len(next.manifests) >= w.mergeAt(next)
	if wantsHead {
		request = request.number(4, 1)
	}
	reply, err := w.nextGrpc().call("/growler.v1.CatalogService/Commit", request)
	if err != nil {
		return err
	}
	if wantsHead {
		next.head = reply.getNested(2).getNested(1).getNested(3).getNumber(15)
	}
	t.acknowledge(int64(count), next.rows-known.rows)
	*known = next
	return nil
}

// Writers begin together, so the first merge of each comes at a time of its own.
func (w *writer) mergeAt(known version) int {
	if known.sequence == int64(len(known.manifests)) {
		return manifestsToMerge + w.index%manifestsToMerge
	}
	return manifestsToMerge
}
