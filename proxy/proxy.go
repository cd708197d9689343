// Package proxy relays bytes between an editor and a language server.
//
// It forwards what it reads at once and never parses it. Each stream has its
// own goroutine, so neither side can stall the other by writing. The server
// does not outlive the editor, and the relay does not outlive the server.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"time"
)

const (
	// grace is how long a server gets to end by itself at each step of being
	// told to. Editors allow about this long before they kill one.
	grace = 2 * time.Second
	// maxGraces ends a server that talks on for ever after its input has closed.
	maxGraces = 3
)

// A Stream is one of the three streams between an editor and a server.
type Stream int

// The streams, numbered like the server's file descriptors.
const (
	FromClient Stream = iota
	FromServer
	Stderr
)

// A Relay runs one server for one editor.
type Relay struct {
	// Command is the server and its arguments.
	Command []string
	// Stdin, Stdout and Stderr are the editor's ends. All are required.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Tap, unless nil, sees all bytes just before they are forwarded, so it
	// sees a request before its reply. It is called from several goroutines,
	// must return quickly and must not keep data. A last read of Stdin can
	// reach it after Run has returned.
	Tap func(stream Stream, data []byte)
	// Signals, unless nil, are passed on to the server. See [NotifySignals].
	Signals <-chan os.Signal
	// Started, unless nil, is called once the server runs, before any Tap.
	Started func()
	// Probing, unless nil, reports whether the command has not been spoken to as a
	// server so far. Such a command, and the reader of its output, get all the
	// time that they need.
	Probing func() bool
}

// An Exit is how a server ended.
type Exit struct {
	// Status is the exit status, or 128 plus the number of Signal.
	Status int
	// Signal is nil unless a signal ended the server.
	Signal os.Signal
	// Dismissed is set if the editor had left, or had sent a signal.
	Dismissed bool
}

// Run starts the server and relays until it has ended and its output is
// delivered. When the editor closes a stream or ctx ends, the server is first
// given time, then told to terminate, then killed. An error means that the
// server did not start.
func (r Relay) Run(ctx context.Context) (Exit, error) {
	// Linux kills the server when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s, err := start(r.Command)
	if err != nil {
		return Exit{}, err
	}
	if r.Started != nil {
		r.Started()
	}
	ctx, editorLeft := context.WithCancel(ctx)
	defer editorLeft()
	pumps := []*pump{
		{stream: FromClient, from: r.Stdin, to: s.pipes[FromClient]},
		{stream: FromServer, from: s.pipes[FromServer], to: r.Stdout},
		{stream: Stderr, from: s.pipes[Stderr], to: r.Stderr},
	}
	for _, p := range pumps {
		p.done = make(chan struct{})
		go func() {
			defer s.pipes[p.stream].Close()
			p.run(r.Tap, editorLeft)
		}()
	}
	probing := func() bool { return r.Probing != nil && r.Probing() }
	go s.endAfterEditor(ctx, r.Stdin, pumps[FromServer], probing)
	exit := s.wait(r.Signals)
	exit.Dismissed = exit.Dismissed || ctx.Err() != nil
	s.release()
	drain(pumps[FromServer:], probing())
	return exit, nil
}

type server struct {
	cmd    *exec.Cmd
	pipes  [3]*os.File // the relay's ends, by Stream
	exited chan struct{}
	family
}

func start(command []string) (*server, error) {
	if len(command) == 0 {
		return nil, errors.New("there is no server to run: name its command")
	}
	s := &server{cmd: exec.Command(command[0], command[1:]...), exited: make(chan struct{})}
	var theirs [3]*os.File
	var err error
	for i := range theirs {
		var pipeErr error
		s.pipes[i], theirs[i], pipeErr = newPipe(Stream(i) == FromClient)
		err = cmp.Or(err, pipeErr)
		defer theirs[i].Close()
	}
	if err == nil {
		s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = theirs[0], theirs[1], theirs[2]
		s.family, err = startFamily(s.cmd)
	}
	if err == nil {
		return s, nil
	}
	for _, pipe := range s.pipes {
		pipe.Close()
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the server %q was not found: install it, or give its full path", command[0])
	}
	return nil, fmt.Errorf("cannot start the server %q: %w", command[0], err)
}

func newPipe(toServer bool) (ours, theirs *os.File, err error) {
	r, w, err := blockingPipe()
	if toServer {
		return w, r, err
	}
	return r, w, err
}

// wait passes signals on until the server has ended.
func (s *server) wait(signals <-chan os.Signal) Exit {
	go func() {
		_ = s.cmd.Wait() // The process state tells the rest.
		close(s.exited)
	}()
	for signalled := false; ; signalled = true {
		select {
		case <-s.exited:
			exit := exitOf(s.cmd.ProcessState)
			exit.Dismissed = signalled
			return exit
		case sig := <-signals:
			s.signal(sig)
		}
	}
}

// endAfterEditor ends the server once the editor has left.
func (s *server) endAfterEditor(ctx context.Context, stdin io.Reader, replies *pump, probing func() bool) {
	// A server that has stopped reading keeps the end of its input from being seen.
	for ctx.Err() == nil && !hungUp(stdin) {
		select {
		case <-ctx.Done():
		case <-time.After(grace / 4):
		}
	}
	// A script that pipes requests in is still there to read the replies.
	for range maxGraces {
		before := replies.delivered.Load()
		if s.endsWithin(grace) {
			return
		}
		if replies.delivered.Load() == before {
			break
		}
	}
	if probing() {
		return
	}
	if s.terminate(); !s.endsWithin(grace) {
		s.kill()
	}
}

func (s *server) endsWithin(d time.Duration) bool {
	select {
	case <-s.exited:
		return true
	case <-time.After(d):
		return false
	}
}
