// Package natstest starts real NATS servers on loopback, configured by the file that
// the manual gives.
package natstest

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/realtool"
)

// Patience is how long a test awaits anything of a cluster on a loaded machine.
const Patience = 5 * time.Minute

// A Cluster is one server, or several that know each other.
type Cluster struct {
	Nodes []*Node
	// Password is that of the user lspproxy.
	Password string
}

// A Node is one server, which keeps its ports and its data when it is started again.
type Node struct {
	Name    string
	Address string

	tb                   testing.TB
	program, config, log string
	env                  []string
	cmd                  *exec.Cmd
}

// Start starts so many servers, whose configuration has extra lines at its end.
func Start(tb testing.TB, size int, extra string) *Cluster {
	tb.Helper()
	program := realtool.Need(tb, "nats-server", "/usr/sbin/nats-server")
	c, dir := &Cluster{Password: "p" + rand.Text()}, tb.TempDir()
	config, addresses := filepath.Join(dir, "nats.conf"), freeAddresses(tb, 2*size)
	if err := os.WriteFile(config, []byte(manual(tb, size)+extra), 0o600); err != nil {
		tb.Fatal(err)
	}
	routePassword := "r" + rand.Text()
	var routes []string
	for _, address := range addresses[size:] {
		routes = append(routes, fmt.Sprintf(`"nats://route:%s@%s"`, routePassword, address))
	}
	for i := range size {
		n := &Node{Name: fmt.Sprint("hub", i+1), Address: addresses[i], tb: tb, program: program, config: config}
		n.log, n.env = filepath.Join(dir, n.Name+".log"), []string{
			"HUB_NAME=" + n.Name, fmt.Sprintf("HUB_LISTEN=%q", n.Address), fmt.Sprintf("HUB_STORE=%q", filepath.Join(dir, n.Name)),
			"HUB_PASSWORD=" + c.Password, fmt.Sprintf("HUB_ROUTE_LISTEN=%q", addresses[size+i]), "HUB_ROUTE_PASSWORD=" + routePassword,
			"HUB_ROUTES=[" + strings.Join(routes, ",") + "]",
		}
		c.Nodes = append(c.Nodes, n)
		tb.Cleanup(n.end)
		n.Start()
	}
	return c
}

// manual returns the configuration in the docs, for one server without its last block.
func manual(tb testing.TB, size int) string {
	_, source, _, _ := runtime.Caller(0)
	data, err := os.ReadFile(filepath.Join(filepath.Dir(source), "..", "..", "docs", "hub", "nats.conf"))
	if err != nil {
		tb.Fatal(err)
	}
	if size == 1 {
		single, _, _ := strings.Cut(string(data), "\ncluster {")
		return single + "\n"
	}
	return string(data)
}

// freeAddresses are below the ports that the system hands out by itself, so that no
// connection takes one while its server is down.
func freeAddresses(tb testing.TB, n int) (addresses []string) {
	for tries := 0; len(addresses) < n; tries++ {
		var random [2]byte
		_, _ = rand.Read(random[:])
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 12000+(int(random[0])<<8|int(random[1]))%20000))
		if err == nil {
			defer listener.Close()
			addresses = append(addresses, listener.Addr().String())
		} else if tries > 1000 {
			tb.Fatal(err)
		}
	}
	return addresses
}

// URL names all the servers, with a user and password or a token before each unless that is empty.
func (c *Cluster) URL(credentials string) string {
	if credentials != "" {
		credentials += "@"
	}
	var urls []string
	for _, n := range c.Nodes {
		urls = append(urls, "nats://"+credentials+n.Address)
	}
	return strings.Join(urls, ",")
}

// Hub is the address that a worker is given.
func (c *Cluster) Hub() string { return c.URL("lspproxy:" + c.Password) }

// Start returns once the server takes connections.
func (n *Node) Start() {
	n.tb.Helper()
	log, err := os.Create(n.log)
	if err != nil {
		n.tb.Fatal(err)
	}
	defer log.Close()
	n.cmd = exec.Command(n.program, "--config", n.config)
	n.cmd.Env, n.cmd.Stdout, n.cmd.Stderr = n.env, log, log
	if err := n.cmd.Start(); err != nil {
		n.tb.Fatal(err)
	}
	Await(n.tb, n.Name+" to be ready", func() bool {
		text := n.said()
		if strings.Contains(text, "[FTL]") || strings.HasPrefix(text, "nats-server:") {
			n.tb.Fatal(text)
		}
		return strings.Contains(text, "Server is ready")
	})
}

func (n *Node) said() string {
	data, _ := os.ReadFile(n.log)
	return string(data)
}

// Kill ends the server at once, as a crash would.
func (n *Node) Kill() {
	if n.cmd != nil && n.cmd.Process != nil {
		_ = n.cmd.Process.Kill()
		_ = n.cmd.Wait()
	}
	n.cmd = nil
}

func (n *Node) end() {
	if n.Kill(); n.tb.Failed() {
		text := n.said()
		n.tb.Logf("the log of %s ends:\n%s", n.Name, text[max(0, len(text)-3000):])
	}
}

// Await returns once a condition holds.
func Await(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatal("gave up waiting for " + what)
		}
	}
}
