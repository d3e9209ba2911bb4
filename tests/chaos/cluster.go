package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const callTimeout = 15 * time.Second

// A Process is one service, which keeps its ports and its log through restarts.
type Process struct {
	kind, name         string
	grpcPort, httpPort int
	flags              []string
	peers              string // A catalog's flag, which it has in most of its lives.
	lives              int

	command *exec.Cmd
	exited  chan struct{}
	serving atomic.Bool
	vendor  *Process     // The one that a catalog cannot do without, if any.
	calls   atomic.Int64 // Over gRPC, that await their answers.
}

func (p *Process) isUsable() bool {
	return p.serving.Load() && (p.vendor == nil || p.vendor.serving.Load())
}

// So replicas that forward and replicas that race are mixed, as in the middle of a rollout.
func (p *Process) forwards() bool { return p.peers != "" && p.lives%3 != 0 }

// A Cluster is three catalogs, two vendors and two compactors on one store.
type Cluster struct {
	options                       Options
	environment                   []string
	client                        *Client
	tally                         *Tally
	catalogs, vendors, compactors []*Process
}

// A Catalog is one catalog process, as one call sees it.
type Catalog struct {
	client  *Client
	process *Process
	timeout time.Duration
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

func (c Catalog) Call(method string, in object, out any) error {
	c.process.calls.Add(1)
	defer c.process.calls.Add(-1)
	return c.client.Call(loopback(c.process.grpcPort), "CatalogService", method, c.timeout, in, out)
}

func (c Catalog) Rest(path, key string, in object, out any) error {
	return c.client.Rest(loopback(c.process.httpPort), path, key, c.timeout, in, out)
}

// These lie below the ports that the kernel hands out, so nothing takes one between restarts.
func freePorts(count int) (ports []int) {
	for port := 15000 + rand.N(15000); len(ports) < count; port++ {
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			check(listener.Close())
			ports = append(ports, port)
		}
	}
	return ports
}

func newCluster(options Options, endpoint string, client *Client, tally *Tally) *Cluster {
	c := &Cluster{options: options, client: client, tally: tally}
	c.environment = append(os.Environ(), "AWS_ENDPOINT_URL="+endpoint,
		"GROWLER_SERVICE_TOKEN="+newRequestID(), "XDG_STATE_HOME="+options.folder)
	ports := freePorts(10)
	takePort := func() (port int) {
		port, ports = ports[0], ports[1:]
		return port
	}
	add := func(kind string, count int) (added []*Process) {
		for number := range count {
			port := takePort()
			added = append(added, &Process{kind: kind, name: fmt.Sprint(kind, number), grpcPort: port,
				flags: []string{"--store=" + options.store, fmt.Sprint("--grpc-port=", port)}})
		}
		return added
	}
	c.catalogs, c.vendors, c.compactors = add("catalog", 3), add("vendor", 2), add("compactor", 2)
	link := func(users, servers []*Process) {
		for i, user := range users {
			server := servers[i%len(servers)]
			user.flags = append(user.flags, "--"+server.kind+"-address="+loopback(server.grpcPort))
		}
	}
	link(c.catalogs, c.vendors)
	link(c.vendors, c.catalogs)
	link(c.compactors, c.vendors)
	link(c.compactors, c.catalogs)
	var addresses []string
	for _, catalog := range c.catalogs {
		addresses = append(addresses, loopback(catalog.grpcPort))
	}
	for number, catalog := range c.catalogs {
		catalog.peers, catalog.lives = "--peers="+strings.Join(addresses, ","), number
		catalog.httpPort = takePort()
		catalog.flags = append(catalog.flags, fmt.Sprint("--port=", catalog.httpPort))
	}
	// One vendor hands out a token for the store, and the other signs each request.
	c.vendors[0].flags = append(c.vendors[0].flags, "--store-role="+options.role)
	c.catalogs[1].vendor = c.vendors[1]
	return c
}

// All is in the order of starting.
func (c *Cluster) All() []*Process { return slices.Concat(c.vendors, c.catalogs, c.compactors) }

func (c *Cluster) logOf(p *Process) string { return filepath.Join(c.options.folder, p.name+".log") }

func (c *Cluster) tryStart(p *Process) bool {
	reader, writer, err := os.Pipe()
	check(err)
	defer reader.Close()
	log := must(os.OpenFile(c.logOf(p), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer log.Close()
	program := filepath.Join(c.options.programs, "growler-"+p.kind)
	flags := append(slices.Clone(p.flags), "--ready-fd=3")
	if p.forwards() {
		flags = append(flags, p.peers)
	}
	command, exited := exec.Command(program, flags...), make(chan struct{})
	command.Env, command.Stderr, command.ExtraFiles = c.environment, log, []*os.File{writer}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(command.Start())
	check(writer.Close())
	p.command, p.exited = command, exited
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	check(reader.SetReadDeadline(time.Now().Add(patience)))
	if _, err := bufio.NewReader(reader).ReadString('\n'); err == nil {
		return true
	} else if os.IsTimeout(err) {
		fail("%s neither served nor exited", p.name)
	}
	// A catalog exits with 1 if the faults keep it from its store.
	if <-exited; command.ProcessState.ExitCode() != 1 {
		c.tally.Fault("%s ended while starting: %v", p.name, command.ProcessState)
	}
	return false
}

// Start tries again as a process manager would.
func (c *Cluster) Start(p *Process) {
	p.lives++
	persist("starting "+p.name, func() bool { return c.tryStart(p) })
	if p.forwards() {
		c.tally.Count("starts: catalog with --peers")
	} else if p.kind == "catalog" {
		c.tally.Count("starts: catalog without --peers")
	}
	p.serving.Store(true)
}

func (c *Cluster) Kill(p *Process) {
	p.serving.Store(false)
	_ = p.command.Process.Kill()
	<-p.exited
	if ended := p.command.ProcessState; ended.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		c.tally.Fault("%s ended by itself: %v", p.name, ended)
	}
}

func (c *Cluster) pause(ctx context.Context, p *Process) {
	longest := 3 * time.Second
	if p.kind == "compactor" { // Long enough to sleep through several generations.
		longest = 8 * time.Second
	}
	p.serving.Store(false)
	_ = p.command.Process.Signal(syscall.SIGSTOP)
	c.tally.Count("pauses")
	c.tally.Count("pauses: " + p.kind)
	rest(ctx, 100*time.Millisecond, longest)
	_ = p.command.Process.Signal(syscall.SIGCONT)
	p.serving.Store(true)
}

// Torment kills and pauses each process, whatever the others are doing, until `ctx` ends.
// It leaves them all running.
func (c *Cluster) Torment(ctx context.Context) {
	var tormentors sync.WaitGroup
	for first, p := range c.All() {
		tormentors.Go(func() {
			for turn := first; rest(ctx, time.Second, c.options.respite); turn++ {
				if turn%3 == 0 {
					c.pause(ctx, p)
					continue
				}
				c.Kill(p)
				c.tally.Count("kills")
				c.tally.Count("kills: " + p.kind)
				rest(ctx, 0, 500*time.Millisecond)
				c.Start(p)
			}
		})
	}
	tormentors.Wait()
}

// Hurry asks for compactions, as a busy catalog would otherwise do most of them itself.
func (c *Cluster) Hurry(ctx context.Context, judge func(error) Outcome) {
	var askers sync.WaitGroup
	for _, p := range c.compactors {
		askers.Go(func() {
			for rest(ctx, 0, c.options.respite) {
				err := c.client.Call(loopback(p.grpcPort), "CompactorService", "Compact", callTimeout, object{}, nil)
				if judge(err) == Acknowledged {
					c.tally.Count("compactions asked for and answered")
				}
			}
		})
	}
	askers.Wait()
}

func (c *Cluster) Patient(p *Process) Catalog { return Catalog{c.client, p, patience} }

// Like a load balancer, this mostly avoids a catalog that is out, or all clients would soon be
// waiting for it. Some calls get a deadline that is likely to pass while their write is under way.
func (c *Cluster) firstServing(first int) Catalog {
	timeout := callTimeout
	if chance(3) {
		timeout = time.Millisecond + rand.N(200*time.Millisecond)
	}
	for blind := rand.N(500) == 0; ; time.Sleep(rand.N(500 * time.Millisecond)) {
		for i := range c.catalogs {
			p := c.catalogs[(first+i)%len(c.catalogs)]
			if blind || p.isUsable() {
				return Catalog{c.client, p, timeout}
			}
		}
	}
}

func (c *Cluster) AnyCatalog() Catalog { return c.firstServing(rand.N(len(c.catalogs))) }

// CatalogForCommit has all three race or forward for a while, and then joins the longest queue,
// which makes large batches.
func (c *Cluster) CatalogForCommit() Catalog {
	const racingMs, periodMs = 2000, 4000
	if time.Now().UnixMilli()%periodMs < racingMs {
		return c.AnyCatalog()
	}
	busiest, most := 0, int64(-1)
	for i, p := range c.catalogs {
		if calls := p.calls.Load(); p.isUsable() && calls > most {
			busiest, most = i, calls
		}
	}
	return c.firstServing(busiest)
}

var damageReport = regexp.MustCompile(`(?i).*(damaged|is missing|rolled back).*`)

// CheckLogs finds damage that was reported where no client was listening.
func (c *Cluster) CheckLogs() {
	for _, p := range c.All() {
		if line := damageReport.Find(must(os.ReadFile(c.logOf(p)))); line != nil {
			c.tally.Fault("%s logged %s", p.name, line)
		}
	}
}
