package main

import (
	"fmt"
	"testing"
)

func TestAnIdleTablesMetadataOutlastsOtherFiles(t *testing.T) {
	store := Objects{byName: map[string]*object{}, current: map[string]*object{}}
	large := make([]byte, keptFileBytes/64)
	store.put("idle/1.metadata.json", large, absent, 0)
	store.put("idle/2.metadata.json", large, absent, 0)
	for number := range 64 {
		store.put(fmt.Sprintf("busy/%d.metadata.json", number), large, absent, 0)
	}
	old, _ := store.get("idle/1.metadata.json")
	current, _ := store.get("idle/2.metadata.json")
	if old.body != nil || current.body == nil {
		t.Errorf("kept %d bytes of the old file, and %d of the current", len(old.body), len(current.body))
	}
}
