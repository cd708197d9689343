package control

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	// patience is far more than a relay needs on a busy machine.
	patience = 15 * time.Second
	// maxSocketPath is what macOS allows. Linux and Windows allow four bytes more.
	maxSocketPath = 103
	// maxMessage holds a note and a few paths, with every byte escaped.
	maxMessage = 1 << 20
	month      = 30 * 24 * time.Hour
	nameFormat = "%d-%d-%04x"
)

// A socket's name says all that can be known of a relay that does not answer.
type socket struct {
	pid, parent int
	host        uint16
}

func (s socket) name() string { return fmt.Sprintf(nameFormat, s.pid, s.parent, s.host) }

func thisHost() uint16 {
	name, _ := os.Hostname()
	return uint16(crc32.ChecksumIEEE([]byte(name)))
}

// A process is what the system says about a process id.
type process struct {
	// birth is "" if there is no such process.
	birth     string
	suspended bool
}

// Listen answers requests with handle, in the background, until stop is called.
// Without a folder that can be written to, nobody can pause, so it does nothing.
func (f Folder) Listen(handle func(Request) Reply) (stop func(), err error) {
	if f == "" || os.MkdirAll(string(f), 0o700) != nil || os.Chmod(string(f), 0o700) != nil {
		return func() {}, nil
	}
	self := socket{os.Getpid(), os.Getppid(), thisHost()}
	_ = remove(f.path(self.name())) // A killed relay had the same ids.
	listener, err := reach(f, self, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path})
	})
	if err != nil {
		return func() {}, fmt.Errorf("pause and mark cannot reach this relay: %w", err)
	}
	listener.SetUnlinkOnClose(false)
	go func() {
		f.sweepSockets()
		f.sweepPauses()
		for {
			if conn, err := listener.Accept(); err == nil {
				go serve(conn, self, handle)
			} else if errors.Is(err, net.ErrClosed) {
				return
			} else {
				time.Sleep(time.Second) // The system is out of descriptors.
			}
		}
	}()
	return func() {
		listener.Close()
		_ = remove(f.path(self.name()))
	}, nil
}

// ListenOff answers for a relay that does not record. It does not wait for the disk.
func (f Folder) ListenOff(server []string, reason string) (stop func()) {
	listening := make(chan func(), 1)
	go func() {
		stop, _ := f.Listen(func(Request) Reply { // There is nothing to pause.
			return Reply{Relay: Relay{Server: filepath.Base(server[0]), State: Off, Reason: reason}}
		})
		listening <- stop
	}()
	return func() {
		select {
		case stop := <-listening:
			stop()
		case <-time.After(time.Second):
		}
	}
}

func serve(conn net.Conn, self socket, handle func(Request) Reply) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	var request Request
	if json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(&request) == nil {
		reply := handle(request)
		reply.PID, reply.Editor = self.pid, cmp.Or(reply.Editor, self.parent)
		_ = json.NewEncoder(conn).Encode(reply) // The asker notices.
	}
}

// reach calls use with a path to a socket, through a link if the real one is too long.
func reach[T any](f Folder, s socket, use func(path string) (T, error)) (T, error) {
	path := f.path(s.name())
	if len(path) > maxSocketPath {
		if short, err := os.MkdirTemp(shortTempDir, "lspproxy-"); err == nil {
			link := filepath.Join(short, "f")
			defer os.Remove(short)
			defer os.Remove(link)
			if os.Symlink(string(f), link) == nil {
				path = filepath.Join(link, s.name())
			}
		}
	}
	return use(path)
}

func (f Folder) sockets() (list []socket) {
	for _, name := range f.names() {
		var s socket
		if _, err := fmt.Sscanf(name, nameFormat, &s.pid, &s.parent, &s.host); err == nil && s.name() == name {
			list = append(list, s)
		}
	}
	slices.SortFunc(list, func(a, b socket) int { return cmp.Compare(a.pid, b.pid) })
	return list
}

func (f Folder) dial(s socket) (net.Conn, error) {
	return reach(f, s, func(path string) (net.Conn, error) { return net.DialTimeout("unix", path, patience) })
}

// sweepSockets removes what killed relays have left. A socket also refuses while
// it is being set up, and if it is another machine's in a shared home folder.
func (f Folder) sweepSockets() {
	host := thisHost()
	for _, s := range f.sockets() {
		if s.host == host && inspect(s.pid).birth == "" && f.olderThan(s.name(), time.Minute) || f.olderThan(s.name(), month) {
			if conn, err := f.dial(s); err == nil {
				conn.Close()
			} else {
				_ = remove(f.path(s.name()))
			}
		}
	}
}

func (f Folder) olderThan(name string, age time.Duration) bool {
	info, err := os.Lstat(f.path(name))
	return err == nil && time.Since(info.ModTime()) > age
}

// An answer is a relay's reply, or what stands in for it.
type answer struct {
	Reply
	socket socket
	gone   bool
	err    error
}

// askAll returns the answers of an editor's relays, or of all for 0.
func (f Folder) askAll(editor int, request Request) []answer {
	sockets := f.sockets()
	answers := make([]answer, len(sockets))
	var asking sync.WaitGroup
	for i, s := range sockets {
		asking.Go(func() { answers[i] = f.ask(s, request) })
	}
	asking.Wait()
	return slices.DeleteFunc(answers, func(a answer) bool {
		return a.gone || editor != 0 && editor != a.Editor && editor != a.socket.parent
	})
}

func (f Folder) ask(s socket, request Request) answer {
	a := answer{socket: s, Reply: Reply{Relay: Relay{PID: s.pid, Editor: s.parent, State: Off}}}
	conn, err := f.dial(s)
	if err != nil {
		a.gone = true
		return a
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	if err = json.NewEncoder(conn).Encode(request); err == nil && inspect(s.pid).suspended {
		a.Reason = "the relay is suspended" // It finds the request when it goes on.
		return a
	}
	if err == nil {
		err = json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(&a.Reply)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		a.Reason, a.err = "the relay does not answer", errors.New("it does not answer")
	} else {
		a.gone = err != nil
	}
	return a
}
