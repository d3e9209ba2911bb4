// The load generator and the delaying store of the benchmarks. load.py and store.py run them.
package main

import (
	"encoding/json"
	"log"
	"os"
	"runtime"
	"runtime/debug"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	log.SetFlags(0)
	// The cores are shared with the server on trial, and memory is not short.
	runtime.GOMAXPROCS(max(1, runtime.NumCPU()/2))
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(3 << 30)
	switch {
	case len(os.Args) == 2 && os.Args[1] == "store":
		serveStore()
	case len(os.Args) == 2 && os.Args[1] == "run":
		var order Order
		input := json.NewDecoder(os.Stdin)
		input.DisallowUnknownFields()
		check(input.Decode(&order))
		check(json.NewEncoder(os.Stdout).Encode(run(order)))
	default:
		log.Fatal("usage: generator store, or generator run < ORDER")
	}
}
