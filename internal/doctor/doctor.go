// Package doctor checks the machine, and finds out how well a server can be fuzzed.
package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// measured is how long the speed is measured for, after the first case.
const measured = 2 * time.Second

// A Check is one thing that was looked at.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	Says string `json:"says"`
}

// Machine checks what recording and fuzzing need.
func Machine(sessions string) []Check {
	fence := Check{"fence", true, "servers get no network, no writes outside their scratch folders, and a memory limit"}
	if gaps := executor.FenceGaps(); len(gaps) > 0 {
		fence = Check{"fence", false, "this system cannot fully fence a server in: " + strings.Join(gaps, "; ")}
	}
	parser := syntax.NewParser()
	defer parser.Close()
	grammars := Check{"grammars", true, fmt.Sprintf("%d languages", len(syntax.Languages()))}
	if !parser.Parse(syntax.ByName("c"), "int x;").HasGrammar() {
		grammars = Check{"grammars", false, "this lspproxy was built without cgo, and mutates without grammars"}
	}
	return []Check{writable(sessions), fence, grammars}
}

// writable tries the folder, or the nearest one above it that exists.
func writable(sessions string) Check {
	dir := sessions
	for _, err := os.Stat(dir); os.IsNotExist(err) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	f, err := os.CreateTemp(dir, ".doctor-*")
	if err != nil {
		return Check{"sessions", false, fmt.Sprintf("cannot record into %s: %v: choose another folder with --sessions", sessions, err)}
	}
	f.Close()
	os.Remove(f.Name())
	return Check{"sessions", true, "recorded into " + sessions}
}

// A Server is what was found out about a server.
type Server struct {
	Command []string `json:"command"`
	Preset  string   `json:"preset"`
	// Mode is the source of coverage that a campaign would use.
	Mode string `json:"mode"`
	// Modes has each source up to that one, with the reason for or against it.
	Modes []Check `json:"modes"`
	// StartSeconds is for a process and its first case.
	StartSeconds   float64  `json:"startSeconds"`
	CasesPerSecond float64  `json:"casesPerSecond"`
	Coverage       int      `json:"coverage"`
	Advice         []string `json:"advice"`
}

// modes are in the order that "auto" tries them.
var modes = []Check{
	{Name: "afl", Says: "it was built with AFL++, whose map counts every edge"},
	{Name: "counters", Says: "it was built with coverage counters, which can be read from outside"},
	{Name: "breakpoints", Says: "it is a native program, in which each block can trap once"},
	{Name: "v8", Says: "it runs on Node, whose engine counts blocks"},
	{Name: "replies", Says: "nothing better fits, so only the shapes of its replies guide the campaign"},
}

// Examine starts a server as a campaign would, and times it on a small file.
func Examine(ctx context.Context, opts executor.Options) (Server, error) {
	p := preset.For(opts.Command)
	s := Server{Command: opts.Command, Preset: p.Name()}
	opts.NoOracles = []executor.Outcome{executor.Desync}
	plain, err := executor.Open(ctx, opts)
	if err != nil {
		return s, err // It is about the command, and not about a mode.
	}
	plain.Close()
	opts.Log = nil
	for _, mode := range modes {
		opts.Coverage = mode.Name
		target, err := executor.Open(ctx, opts)
		if err != nil {
			s.Modes = append(s.Modes, Check{mode.Name, false, err.Error()})
			continue
		}
		defer target.Close()
		s.Mode, s.Modes = mode.Name, append(s.Modes, Check{mode.Name, true, mode.Says})
		s.Advice = advise(opts.Command, s.Mode, p)
		return s, s.time(ctx, target, p)
	}
	return s, ctx.Err()
}

func (s *Server) time(ctx context.Context, target *executor.Target, p preset.Preset) error {
	runner := target.NewRunner()
	defer runner.Close()
	started := time.Now()
	for n := 0; n < 2 || time.Since(started) < measured; n++ {
		result, err := runner.Run(ctx, sample(p, n))
		if err != nil {
			return err
		}
		if result.Outcome.Fatal() {
			return fmt.Errorf("the server fails on a nearly empty file: %s: check its command", result.Title)
		}
		if s.CasesPerSecond = float64(n) / time.Since(started).Seconds(); n == 0 {
			s.StartSeconds, started = time.Since(started).Seconds(), time.Now()
		}
	}
	if s.Coverage = target.Coverage().Total(); s.Coverage == 0 && (s.Mode == "afl" || s.Mode == "counters") {
		s.Advice = append([]string{"Its counters stay empty: the code that answers is not instrumented. Build all of it with the flags, or use --coverage breakpoints."}, s.Advice...)
	}
	return nil
}

// sample returns the nth of a series of cases: one change and ten requests.
func sample(p preset.Preset, n int) *testcase.Case {
	file, open := testcase.File{Path: "main.txt"}, testcase.Step{Op: testcase.OpOpen, Language: "plaintext"}
	if len(p.Languages) > 0 {
		if lang := syntax.ByID(p.Languages[0]); lang != nil {
			file, open.Language = testcase.File{Path: "main" + lang.Extensions[0], Text: lang.Prelude}, lang.ID
		}
	}
	place := testcase.Place{Path: file.Path, Offset: len(file.Text)}
	file.Text, open.Path = file.Text+fmt.Sprintf("name%d = 1;\n", n), file.Path
	c := &testcase.Case{Files: []testcase.File{file}, Steps: []testcase.Step{open}}
	for i := range 10 {
		c.Append(testcase.Step{
			Op: testcase.OpRequest, Method: []string{"textDocument/hover", "textDocument/definition"}[i%2],
			Params: map[string]any{"textDocument": map[string]any{"uri": testcase.URI(file.Path)}, "position": place},
		})
	}
	return c
}
