package launch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	serverFlag = "-as-test-server"
	patience   = 30 * time.Second
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == serverFlag {
		serve()
		syscall.Exit(0)
	}
	os.Exit(m.Run())
}

// serve answers each line "ACTION ARGUMENT" with "ok" or an error.
func serve() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		action, argument, _ := strings.Cut(lines.Text(), " ")
		if err := actions()[action](argument); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
	}
}

func actions() map[string]func(string) error {
	dial := func(network string) func(string) error {
		return func(address string) error {
			conn, err := net.Dial(network, address)
			if err == nil {
				_, err = conn.Write([]byte("x"))
			}
			return err
		}
	}
	return map[string]func(string) error{
		"tcp": dial("tcp"), "udp": dial("udp"),
		"write":    func(path string) error { return os.WriteFile(path, []byte("changed"), 0o600) },
		"read":     func(path string) error { _, err := os.ReadFile(path); return err },
		"truncate": func(path string) error { return os.Truncate(path, 0) },
		"chmod":    func(path string) error { return os.Chmod(path, 0o777) },
		"mkdir":    func(path string) error { return os.Mkdir(path, 0o700) },
		"remove":   os.Remove,
		"take":     func(path string) error { return os.Rename(path, filepath.Base(path)) },
		"pid":      func(string) error { return fmt.Errorf("%d", os.Getpid()) },
		"spawn":    spawn, "nest": nest, "fill": fill, "burn": burn,
		"spin": spin,
		"reserve": func(string) error {
			_, err := unix.Mmap(-1, 0, 64<<30, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
			return err
		},
		"exit": func(string) error { syscall.Exit(7); return nil },
	}
}

func testCommand() []string {
	self, _ := os.Executable()
	return []string{self, serverFlag}
}

// spawn leaves an orphan in a session of its own, holding the server's pipes.
func spawn(string) error {
	cmd := exec.Command("sh", "-c", "sleep 600 &")
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}

// nest plays lspproxy: it starts a server with an orphan, and prints their pids.
func nest(name string) error {
	p, stdio := piped()
	if err := p.startWithin(mustResolve(Spec{Command: testCommand()}), stdio, testFences()[name]); err != nil {
		return err
	}
	time.AfterFunc(time.Hour, p.Close) // Keeps p from being collected.
	fmt.Fprintln(p.Stdin, "spawn")
	if _, err := bufio.NewReader(p.Stdout).ReadString('\n'); err != nil {
		return err
	}
	launcher := p.sys.launcher.cmd.Process.Pid
	return errors.New(strings.Trim(fmt.Sprint(append(descendants(launcher), launcher)), "[]"))
}

func fill(string) error {
	_, err := unix.Mmap(-1, 0, 400<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE)
	return err
}

// spin keeps a thread busy that is not the one answering.
func spin(string) error { //nolint:unparam // Every action has this type.
	begun := make(chan bool)
	go func() {
		close(begun)
		spinForever()
	}()
	<-begun
	return nil
}

//go:noinline
func spinForever() {
	for i := 0; ; i++ {
		runtime.KeepAlive(&i)
	}
}

// burn uses processor time until this process has had the given total.
func burn(total string) error {
	d, err := time.ParseDuration(total)
	for ownCPU(os.Getpid()) < d {
		runtime.Gosched()
	}
	return err
}

// testFences are this system's best, and what other systems are left with.
func testFences() map[string][]fence {
	var namespaces []fence
	for _, f := range bestFences() {
		namespaces = append(namespaces, fence{Namespaces: f.Namespaces})
	}
	return map[string][]fence{"best": bestFences(), "namespaces": namespaces, "landlock": {{Landlock: true}}, "bare": {{}}}
}

func mustResolve(spec Spec) Spec {
	spec, err := spec.resolved()
	if err != nil {
		panic(err)
	}
	return spec
}

func piped() (*Process, [3]*os.File) {
	p := &Process{done: make(chan struct{})}
	stdio, err := p.openPipes()
	if err != nil {
		panic(err)
	}
	return p, stdio
}

type client struct {
	*Process
	t       *testing.T
	replies *bufio.Reader
}

// startClient starts the test server, unless spec names another.
func startClient(t *testing.T, spec Spec, fences []fence) client {
	t.Helper()
	if spec.Command == nil {
		spec.Command = testCommand()
	}
	p, stdio := piped()
	defer closeAll(stdio[:]...)
	if err := p.startWithin(mustResolve(spec), stdio, fences); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	deadline := time.Now().Add(patience)
	if err := errors.Join(p.Stdin.SetDeadline(deadline), p.Stdout.SetDeadline(deadline), p.Stderr.SetDeadline(deadline)); err != nil {
		t.Fatal(err)
	}
	return client{p, t, bufio.NewReader(p.Stdout)}
}

// ask returns "" if the server ends first.
func (c client) ask(line string) string {
	c.t.Helper()
	fmt.Fprintln(c.Stdin, line)
	reply, err := c.replies.ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		c.t.Fatalf("%s: %v", line, err)
	}
	return strings.TrimSpace(reply)
}

func (c client) must(line string) {
	c.t.Helper()
	if reply := c.ask(line); reply != "ok" {
		c.t.Fatalf("%s: %q", line, reply)
	}
}

// finish returns the server's stderr once both its outputs have ended.
func (c client) finish() string {
	c.t.Helper()
	stderr, err := io.ReadAll(c.Stderr)
	if err == nil {
		_, err = io.ReadAll(c.replies)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return string(stderr)
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}

func running(pid int) bool {
	fields := stat(pid)
	return len(fields) > 0 && fields[0] != "Z"
}
