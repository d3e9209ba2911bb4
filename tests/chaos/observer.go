package main

import (
	"encoding/binary"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// The layout of a root, from docs/format.md.
const (
	generationOffset     = 48
	checkpointSizeOffset = 56
	headerSize           = 80
)

// An Observer counts what MinIO does, to show that compaction and collection were at work.
type Observer struct {
	tally      *Tally
	checkpoint protoreflect.MessageDescriptor

	lock       sync.Mutex
	generation uint64
	named      map[string]bool // Every segment that a root has named.
}

func newObserver(client *Client, tally *Tally) *Observer {
	checkpoint := client.describe("growler.format.v1.Checkpoint").(protoreflect.MessageDescriptor)
	return &Observer{tally: tally, checkpoint: checkpoint, named: map[string]bool{}}
}

func (o *Observer) Note(method, path string, body []byte, status int) {
	switch isRoot := strings.HasSuffix(path, "/root"); {
	case isRoot && method == "PUT" && status == 200:
		o.tally.Count("store: root writes")
		o.noteRoot(body)
	case isRoot && method == "PUT" && status == 412:
		o.tally.Count("store: root writes refused")
	}
}

func (o *Observer) noteRoot(root []byte) {
	o.lock.Lock()
	defer o.lock.Unlock()
	generation := binary.LittleEndian.Uint64(root[generationOffset:])
	if generation <= o.generation {
		return
	}
	o.tally.Add("store: generations", int(generation-o.generation))
	o.generation = generation
}
