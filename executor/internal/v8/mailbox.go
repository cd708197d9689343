package v8

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

//go:embed agent.cjs
var agentScript []byte

const (
	// Node before 22 cuts off a longer address without a word. The limit is macOS's.
	maxAddress = 103
	agentName  = "agent.cjs"
)

// A mailbox is the folder that holds one server's agent script and socket.
type mailbox struct {
	dir      string
	listener *net.UnixListener
}

// openMailbox prefers the server's own scratch folder, which is cleared away
// even after lspproxy was killed.
func openMailbox(writable []string) (m *mailbox, err error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("v8 coverage needs Node's Unix sockets, which it lacks on Windows: use --coverage replies")
	}
	for _, parent := range slices.Concat(writable[:min(1, len(writable))], []string{os.TempDir(), "/tmp"}) {
		if m, err = openMailboxIn(parent); err == nil {
			return m, nil
		}
	}
	return nil, fmt.Errorf("cannot make a socket for v8 coverage: %w: set TMPDIR to a writable folder with a short path", err)
}

func openMailboxIn(parent string) (m *mailbox, err error) {
	if parent, err = filepath.Abs(parent); err != nil {
		return nil, err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil { // As Node does.
		return nil, err
	}
	m = &mailbox{}
	if m.dir, err = os.MkdirTemp(parent, "lspproxy-v8-"); err != nil {
		return nil, err
	}
	address := &net.UnixAddr{Net: "unix", Name: filepath.Join(m.dir, "socket")}
	if len(address.Name) > maxAddress {
		err = fmt.Errorf("the path %s is too long", address.Name)
	} else if err = os.WriteFile(filepath.Join(m.dir, agentName), agentScript, 0o600); err == nil {
		m.listener, err = net.ListenUnix("unix", address)
	}
	if err != nil {
		os.RemoveAll(m.dir)
		return nil, err
	}
	return m, nil
}

// install has every Node that the server starts load the agent.
func (m *mailbox) install(spec *launch.Spec) {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(m.dir, agentName))
	spec.Setenv("NODE_OPTIONS", strings.TrimSpace(`--require "`+quoted+`" `+spec.Getenv("NODE_OPTIONS")))
	// Code from V8's cache has no block counters.
	spec.Setenv("NODE_DISABLE_COMPILE_CACHE", "1")
	spec.Writable = append(slices.Clip(spec.Writable), m.dir)
}

// flush returns once every earlier connection has been accepted. It joins the
// queue as an agent with nothing to say, and waits to be hung up on.
func (m *mailbox) flush(deadline time.Time) {
	conn, err := net.DialUnix("unix", nil, m.listener.Addr().(*net.UnixAddr))
	if err != nil {
		return // The mailbox is closed.
	}
	defer conn.Close()
	if conn.SetDeadline(deadline) == nil && conn.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}

func (m *mailbox) close() {
	m.listener.Close()
	os.RemoveAll(m.dir)
}
