// Runs Growler's services under faults, and checks what their clients were told.
// run.py starts it: see README.md.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Only so that a hang ends. Nothing is judged by how long it takes.
const patience = 2 * time.Minute

const faultsShownMax = 20

type Options struct {
	programs, descriptors, folder      string
	minio, store, role                 string
	kills, commits, clients, rootBytes int
	least, most, respite               time.Duration
}

// Every service dies with this process.
func fail(format string, arguments ...any) {
	fmt.Fprintf(os.Stderr, "chaos: "+format+"\n", arguments...)
	os.Exit(1)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func chance(percent int) bool { return rand.N(100) < percent }

// rest sleeps for a random time, and returns false if `ctx` ends first.
func rest(ctx context.Context, least, most time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(least + rand.N(most-least)):
		return true
	}
}

func persist(what string, succeeds func() bool) {
	for end := time.Now().Add(patience); !succeeds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			fail("gave up %s", what)
		}
	}
}

// A run goes on until it has met all of these, so a slow machine only takes longer.
func goalsOf(options Options) map[string]int {
	goals := map[string]int{"kills": options.kills, "commits acknowledged": options.commits, "store: generations": 5}
	for _, name := range []string{
		"kills: catalog", "kills: vendor", "kills: compactor",
		"pauses: catalog", "pauses: vendor", "pauses: compactor",
		"starts: catalog with --peers", "starts: catalog without --peers", "errors: forwarded, and in doubt",
		"commits refused", "commits failed", "commits unknown",
		"commits acknowledged: gRPC with a request id", "commits acknowledged: gRPC without a request id",
		"commits acknowledged: REST with a request id", "commits acknowledged: REST without a request id",
		"commits acknowledged: on tables", "commits acknowledged: on models",
		"retries: unknown commits found applied", "retries: acknowledged commits replayed",
		"reads: a whole bank", "reads: one account", "reads: one account over REST",
		"store: root writes refused", "store: root writes that landed after their sender had given up",
		"compactions asked for and answered",
		"segments named by a root: directory", "segments named by a root: log", "segments named by a root: keys",
		"segments read: directory", "segments read: tables", "segments read: log", "segments read: keys",
		"segments deleted that a root had named",
	} {
		goals[name] = 1
	}
	for _, fault := range faults {
		goals["faults: "+fault.name] = 1
	}
	return goals
}

func inParallel(groups []*Group, do func(*Group)) {
	var all sync.WaitGroup
	for _, group := range groups {
		all.Go(func() { do(group) })
	}
	all.Wait()
}

func setUp(cluster *Cluster, load *Load) {
	for _, process := range cluster.All() {
		cluster.Start(process)
	}
	catalog := cluster.Patient(cluster.catalogs[0])
	settings := object{
		"growler.root.max-bytes":                fmt.Sprint(cluster.options.rootBytes),
		"growler.derived-files":                 "on-load",
		"fileio.catalog.committed.retention.ms": "30000",
	}
	check(catalog.Call("UpdateCatalog", object{"properties": object{"set": settings}}, nil))
	inParallel(load.groups, func(group *Group) {
		check(catalog.Call("Commit", object{"changes": group.creation()}, nil))
	})
}

func storm(options Options, cluster *Cluster, load *Load, proxy *Proxy, tally *Tally) {
	ctx, calm := context.WithCancel(context.Background())
	var all sync.WaitGroup
	proxy.Faulty.Store(true)
	all.Go(func() { load.Run(ctx) })
	all.Go(func() { cluster.Torment(ctx) })
	all.Go(func() { cluster.Hurry(ctx, load.outcomeOf) })
	// A run that is stopped early has failed, but its history is still checked.
	limit, release := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer release()
	goals, began := goalsOf(options), time.Now()
	for seconds := 1; len(tally.Faults()) == 0; seconds++ {
		time.Sleep(time.Second)
		unmet := strings.Join(tally.Unmet(goals), ", ")
		if unmet == "" && time.Since(began) >= options.least {
			break
		} else if time.Since(began) > options.most || limit.Err() != nil {
			tally.Fault("after %d s the run still lacked: %s", seconds, unmet)
		} else if seconds%30 == 0 && unmet != "" {
			fmt.Printf("after %d s, waiting for: %s\n", seconds, unmet)
		}
	}
	tally.Add("seconds under faults", int(time.Since(began).Seconds()))
	proxy.Faulty.Store(false)
	calm()
	all.Wait()
}

// Once the faults stop, every replica must commit again, unaided.
func checkProgress(cluster *Cluster, load *Load) {
	for _, process := range cluster.catalogs {
		pick := func() Catalog { return cluster.Patient(process) }
		persist("committing through "+process.name, func() bool {
			load.read(load.groups[0], pick(), true)
			return load.commit(load.groups[0], pick) == Acknowledged
		})
	}
}

// The final state is what the store alone holds.
func readFinalState(cluster *Cluster, load *Load, proxy *Proxy, tally *Tally) {
	for _, process := range cluster.All() {
		cluster.Kill(process)
	}
	proxy.Drain()
	for _, process := range []*Process{cluster.vendors[0], cluster.catalogs[0]} {
		cluster.Start(process)
		defer cluster.Kill(process)
	}
	inParallel(load.groups, func(group *Group) {
		if err := group.readFinal(cluster.Patient(cluster.catalogs[0])); err != nil {
			tally.Fault("%s cannot be read afterwards: %w", group.history.Name, err)
		} else if landed, err := Check(group.history); err != nil {
			tally.Fault("%w", err)
		} else {
			tally.Add("commits unknown: applied", landed)
			tally.Count("histories that passed every check")
		}
	})
}

func report(options Options, load *Load, tally *Tally) {
	tally.Print()
	found := tally.Faults()
	if len(found) == 0 {
		return
	}
	for _, group := range load.groups {
		path := filepath.Join(options.folder, group.history.Name+".json")
		check(os.WriteFile(path, must(json.Marshal(group.history)), 0o600))
	}
	for _, fault := range found[:min(len(found), faultsShownMax)] {
		fmt.Fprintf(os.Stderr, "%.1000v\n", fault)
	}
	fail("%d faults", len(found))
}

func main() {
	var options Options
	flag.StringVar(&options.programs, "programs", "", "the folder that holds the three services")
	flag.StringVar(&options.descriptors, "descriptors", "", "the descriptor set of protos/")
	flag.StringVar(&options.folder, "folder", "", "where to put logs, and the histories after a fault")
	flag.StringVar(&options.minio, "minio", "", "MinIO's URL")
	flag.StringVar(&options.store, "store", "", "the URL of an empty store there")
	flag.StringVar(&options.role, "role", "", "a role that MinIO lets the vendor assume")
	flag.IntVar(&options.kills, "kills", 10, "go on until there have been this many kills")
	flag.IntVar(&options.commits, "commits", 1000, "and this many acknowledged commits")
	flag.IntVar(&options.clients, "clients", 200, "how many commit at once")
	flag.IntVar(&options.rootBytes, "root-bytes", 32768, "the catalog's growler.root.max-bytes")
	flag.DurationVar(&options.least, "least", 20*time.Second, "and for at least this long")
	flag.DurationVar(&options.most, "most", 30*time.Minute, "fail if that takes longer")
	flag.DurationVar(&options.respite, "respite", 12*time.Second, "leave a process alone for at most this long")
	flag.Parse()
	debug.SetGCPercent(400) // The cores are better spent on Growler.

	tally, client := newTally(), newClient(options.descriptors)
	proxy := newProxy(options.minio, newObserver(client, tally), tally)
	cluster := newCluster(options, proxy.Endpoint, client, tally)
	load := newLoad(cluster, tally)
	setUp(cluster, load)
	storm(options, cluster, load, proxy, tally)
	if len(tally.Faults()) == 0 {
		checkProgress(cluster, load)
	}
	readFinalState(cluster, load, proxy, tally)
	cluster.CheckLogs()
	report(options, load, tally)
}
