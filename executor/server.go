package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/executor/internal/coverage"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

// startTimeout is generous: a start that fails ends the run, so it must be real.
const startTimeout = time.Minute

// A server is one process, and the editor's side of its conversation.
type server struct {
	target  *Target
	scratch *scratch
	process *launch.Process
	probe   coverage.Probe // nil without coverage
	conn    *conn.Conn     // nil once closed

	info        *ServerInfo
	encoding    text.Encoding
	incremental bool
	saveText    bool
	barrier     string
	settings    map[string]any

	state     *testcase.State
	documents map[string]*document
	calls     map[int64]*call // unanswered
	lastID    int64
	offered   [][]byte // the parameters of workspace/applyEdit in this case

	key     uint64
	journal []journalEntry
	cpu     time.Duration // already charged to earlier cases
	// reconfigured and spent say that the next case needs its settings back, or
	// another process.
	reconfigured, spent bool
}

// A document is what the conversation has established about an open file.
type document struct {
	version int
	// unsettled is set from a change until the barrier after it.
	unsettled bool
	// lost is set when the barrier failed: the server may have dropped the file.
	lost        bool
	diagnosed   int // the version of diagnostics
	diagnostics []byte
}

// start starts a process on the case's files and initialises it.
func (t *Target) start(ctx context.Context, c *testcase.Case, covered bool) (*server, error) {
	scratch, err := t.scratch.newScratch()
	if err != nil {
		return nil, err
	}
	s := &server{
		target: t, scratch: scratch, state: c.StateAt(0),
		documents: map[string]*document{}, calls: map[int64]*call{},
	}
	if err = s.launch(c, covered); err == nil {
		err = s.initialize(ctx, c.Profile)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *server) launch(c *testcase.Case, covered bool) (err error) {
	for _, f := range c.Files {
		if err := s.scratch.write("workspace", f.Path, f.Text); err != nil {
			return err
		}
	}
	for name, content := range s.target.preset.Home {
		if err := s.scratch.write("home", name, content); err != nil {
			return err
		}
	}
	opts := s.target.opts
	if err := os.MkdirAll(opts.CacheDir, 0o700); err != nil {
		return fmt.Errorf("cannot make the build cache: %w", err)
	}
	spec := launch.Spec{
		Dir: s.scratch.workspace, Env: withSanitizerOptions(s.target.environment(s.scratch)),
		Writable: []string{s.scratch.dir, opts.CacheDir}, MemoryLimit: opts.MemoryLimit, Log: opts.Log,
	}
	for _, arg := range opts.Command {
		spec.Command = append(spec.Command, s.scratch.expand.Replace(arg))
	}
	if covered {
		s.process, s.probe, err = s.target.coverage.Start(spec)
	} else {
		err = s.startWatched(spec)
	}
	if err == nil {
		s.conn = conn.New(s.process, s.receive)
	}
	return err
}

func (s *server) initialize(ctx context.Context, p testcase.Profile) error {
	s.configure(profile.Object(p.Settings))
	params := profile.Initialize(p.Initialize)
	if options := s.target.preset.Options; options != "" {
		params = profile.Merge(params, map[string]any{"initializationOptions": profile.Object(options)})
	}
	root := s.scratch.uri(".")
	params["processId"], params["rootUri"], params["rootPath"] = nil, root, s.scratch.workspace
	params["workspaceFolders"] = []any{map[string]any{"uri": root, "name": filepath.Base(s.scratch.workspace)}}

	body := s.marshal(params)
	request := s.request(protocol.MethodInitialize, body, -1)
	if err := s.conn.Await(ctx, max(startTimeout, s.target.opts.HangTimeout), request.answered); err != nil {
		return s.startError(err)
	}
	if request.Result == nil {
		return s.startError(fmt.Errorf("it refused to initialize: %s", request.Error))
	}
	var tracker workspace.Tracker
	tracker.Client(frame.Message{ID: []byte("0"), Method: protocol.MethodInitialize, Params: body})
	tracker.Server(frame.Message{ID: []byte("0"), Result: request.Result})
	s.encoding = tracker.Agreed()
	s.declare(request.Result)
	s.notify(protocol.MethodInitialized, []byte("{}"))
	// Servers that do not ask for their settings expect to be told.
	if len(s.settings) > 0 && profile.Section(params, "capabilities.workspace.configuration") != true {
		s.notify(protocol.MethodWorkspaceDidChangeConfiguration, s.marshal(map[string]any{"settings": s.settings}))
	}
	s.process.Maps() // A crash is read against the last map that was seen.
	return nil
}

func (s *server) configure(settings map[string]any) {
	s.settings = profile.Merge(settings, profile.Object(s.target.preset.Settings))
}

// A StartError means that a server did not get through initialize.
type StartError struct{ message string }

func (e *StartError) Error() string { return e.message }

func (s *server) startError(cause error) error {
	if errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	reason := cause.Error()
	if errors.Is(cause, conn.ErrClosed) && s.awaitExit() {
		reason = "it " + describeExit(s.process.Exit())
	}
	message := fmt.Sprintf("%s did not start: %s. Check that the command speaks LSP on standard input and output",
		preset.ProgramName(s.target.opts.Command), reason)
	if lines := strings.Split(strings.TrimSpace(s.kill()), "\n"); lines[0] != "" {
		message += fmt.Sprintf(". Its last words:\n%.2000s", strings.Join(lines[max(0, len(lines)-8):], "\n"))
	}
	return &StartError{message}
}

// kill ends the process and returns its stderr.
func (s *server) kill() (stderr string) {
	if s.conn != nil {
		stderr = s.conn.Close()
	}
	s.conn, s.spent = nil, true
	return stderr
}

func (s *server) close() {
	s.kill()
	s.scratch.remove()
}
