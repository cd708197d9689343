package executor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/autopsy"
	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/executor/internal/coverage"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/executor/internal/oracle"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/transcript"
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
	watcher *autopsy.Watcher
	conn    *conn.Conn      // nil once closed
	notes   *transcript.Run // nil unless a replay is being written down
	watch
	readiness
	interruption
	last lastCoverage

	info         *ServerInfo
	capabilities map[string]any
	encoding     text.Encoding
	incremental  bool
	saveText     bool
	barrier      string
	settings     map[string]any

	state     *testcase.State
	documents map[string]*document
	mappers   map[string]*text.Mapper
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
	diagnosed   int  // the version of diagnostics
	versioned   bool // the server said so, and diagnosed is no guess
	diagnostics []byte
	pulled      []byte // the diagnostics in the last barrier's result
	indexed     int    // the version at the preset's last Indexed notification
}

func (d *document) diagnosticsAreCurrent() bool { return d.versioned && d.diagnosed >= d.version }

// newServer returns the editor's side for a process that is yet to start.
func (t *Target) newServer(ctx context.Context, c *testcase.Case, scratch *scratch) *server {
	return &server{
		target: t, scratch: scratch, state: c.StateAt(0),
		documents: map[string]*document{}, calls: map[int64]*call{}, mappers: map[string]*text.Mapper{},
		watch: watch{answered: [2]map[int64]*call{{}}, tokens: map[string]oracle.Tokens{}},
		notes: transcript.From(ctx).Begin(transcript.Run{Command: t.opts.Command, Root: scratch.workspace, RootURI: scratch.uri(".")}),
	}
}

// start starts a process on the case's files and initialises it.
func (t *Target) start(ctx context.Context, c *testcase.Case, covered bool) (*server, error) {
	scratch, err := t.scratch.newScratch()
	if err != nil {
		return nil, err
	}
	s := t.newServer(ctx, c, scratch)
	for _, f := range t.preset.Disk(c.Files) {
		if err := s.put(f.Path, f.Text); err != nil {
			scratch.remove()
			return nil, err
		}
	}
	if err = s.launch(covered); err == nil {
		err = s.initialize(ctx, c.Profile)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	t.starts.Store(true)
	return s, nil
}

// spec says how to start the server in a scratch folder.
func (t *Target) spec(scratch *scratch) (spec launch.Spec, err error) {
	for name, content := range t.preset.Home {
		if err := scratch.write("home", name, content); err != nil {
			return spec, err
		}
	}
	if err := os.MkdirAll(t.opts.CacheDir, 0o700); err != nil {
		return spec, fmt.Errorf("cannot make the build cache: %w", err)
	}
	spec = launch.Spec{
		Dir: scratch.workspace, Env: withSanitizerOptions(t.environment(scratch)),
		Writable: []string{scratch.dir, t.opts.CacheDir}, MemoryLimit: t.opts.MemoryLimit, Log: t.opts.Log,
	}
	for _, arg := range t.opts.Command {
		spec.Command = append(spec.Command, scratch.expand.Replace(arg))
	}
	return spec, nil
}

func (s *server) launch(covered bool) error {
	spec, err := s.target.spec(s.scratch)
	if err != nil {
		return err
	}
	spec, s.watcher = autopsy.Watch(spec)
	if covered {
		if s.target.coverage.Mode() == "counters" {
			s.watcher.AtExit(s.last.collect)
		}
		s.process, s.probe, err = s.target.coverage.Start(spec)
		s.last.from(s.probe)
	} else {
		spec.AtLimit = s.interrupt
		s.process, err = launch.Start(spec)
	}
	if err == nil {
		s.conn = conn.New(s.process, conn.Handler{Message: s.receive, Garbage: s.garbage})
	}
	return err
}

func (s *server) initializeParams(p testcase.Profile) map[string]any {
	s.configure(profile.Object(p.Settings))
	params := s.target.preset.Initialize(profile.Initialize(p.Initialize), s.settings)
	root := s.scratch.uri(".")
	params["processId"], params["rootUri"], params["rootPath"] = nil, root, s.scratch.workspace
	params["workspaceFolders"] = []any{map[string]any{"uri": root, "name": filepath.Base(s.scratch.workspace)}}
	return params
}

func (s *server) initialize(ctx context.Context, p testcase.Profile) error {
	params := s.initializeParams(p)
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
	s.initialized(params)
	s.process.Maps() // A crash is read against the last map that was seen.
	return s.awaitWorkspace(ctx)
}

func (s *server) initialized(params map[string]any) {
	s.notify(protocol.MethodInitialized, []byte("{}"))
	// Servers that do not ask for their settings expect to be told.
	if len(s.settings) > 0 && (s.target.preset.PushSettings || profile.Section(params, "capabilities.workspace.configuration") != true) {
		s.notify(protocol.MethodWorkspaceDidChangeConfiguration, s.marshal(map[string]any{"settings": s.settings}))
	}
}

func (s *server) configure(settings map[string]any) {
	s.settings = s.target.preset.Configure(settings)
	if s.notes != nil {
		s.notes.Note(transcript.Event{Settings: s.marshal(s.settings)})
	}
}

// kill ends the process and returns its stderr.
func (s *server) kill() (stderr string) {
	if s.last.from(nil); s.conn != nil {
		stderr = s.conn.Close()
	}
	s.conn, s.spent = nil, true
	return stderr
}

func (s *server) close() {
	s.kill()
	s.scratch.remove()
}
