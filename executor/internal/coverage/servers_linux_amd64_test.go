package coverage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
}

// buildC builds the C server and its library, stripped, in an oddly named folder.
func buildC(t *testing.T, flags ...string) string {
	t.Helper()
	return buildNamedC(t, append(flags, "-s")...)
}

// buildNamedC leaves the server its symbols.
func buildNamedC(t *testing.T, flags ...string) string {
	t.Helper()
	cc, dir := realtool.Need(t, "cc", "gcc", "clang"), filepath.Join(t.TempDir(), "a é")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	run(t, cc, "-s", "-shared", "-fPIC", "-o", dir+"/libown.so", "testdata/library.c")
	run(t, cc, append(flags, "-pthread", "-o", dir+"/server", "testdata/server.c", "-L"+dir, "-lown", "-ldl", "-Wl,-rpath,$ORIGIN")...)
	return dir + "/server"
}

func buildPlugin(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plugin.so")
	run(t, realtool.Need(t, "cc", "gcc", "clang"), "-s", "-shared", "-fPIC", "-o", path, "testdata/plugin.c")
	return path
}

func buildRust(t *testing.T, flags ...string) string {
	t.Helper()
	rustc, path := realtool.Need(t, "rustc"), filepath.Join(t.TempDir(), "server")
	run(t, rustc, append(flags, "--edition=2021", "-o", path, "testdata/server.rs")...)
	return path
}

func buildGo(t *testing.T, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "server")
	run(t, realtool.Need(t, "go"), append(append([]string{"build", "-buildvcs=false", "-o", path}, flags...), "./testdata/goserver")...)
	return path
}

func script(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "wrapper")
	// Written by a child, as a fork of this process could keep the file busy.
	run(t, "sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, path, text)
	return path
}

func open(t *testing.T, mode, wantMode, program string) Source {
	t.Helper()
	source, err := Open(t.Context(), mode, []string{program}, Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(source.Close)
	if source.Mode() != wantMode {
		t.Fatalf("Mode() = %s, want %s", source.Mode(), wantMode)
	}
	return source
}

type client struct {
	*launch.Process
	Probe
	t       *testing.T
	replies *bufio.Reader
}

func start(t *testing.T, source Source, program string) client {
	t.Helper()
	return startSpec(t, source, launch.Spec{Command: []string{program}})
}

func startSpec(t *testing.T, source Source, spec launch.Spec) client {
	t.Helper()
	p, probe, err := source.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	deadline := time.Now().Add(time.Minute)
	if err := errors.Join(p.Stdout.SetDeadline(deadline), p.Stderr.SetDeadline(deadline)); err != nil {
		t.Fatal(err)
	}
	return client{p, probe, t, bufio.NewReader(p.Stdout)}
}

// ask returns "" if the server ends first.
func (c client) ask(line string) string {
	c.t.Helper()
	fmt.Fprintln(c.Stdin, line)
	reply, err := c.replies.ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		c.t.Errorf("%s: %v", line, err)
	}
	return strings.TrimSpace(reply)
}

// cover returns the news of a request. It asks twice, as a server still runs
// code after it has answered.
func (c client) cover(line string) []Feature {
	c.t.Helper()
	for range 2 {
		if c.ask(line) == "" {
			c.t.Fatalf("%s ended the server: %+v", line, c.Exit())
		}
	}
	return c.Collect()
}

func (c client) stderr() string {
	c.t.Helper()
	text, err := io.ReadAll(c.Stderr)
	if err != nil {
		c.t.Fatal(err)
	}
	return string(text)
}

func listFunctions(t *testing.T, source Source) []feature.Function {
	t.Helper()
	list, err := source.(feature.Lister).Functions()
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// reached reports whether a function of that name is listed as reached.
func reached(t *testing.T, source Source, name string) bool {
	t.Helper()
	return slices.ContainsFunc(listFunctions(t, source), func(f feature.Function) bool { return f.Name == name && f.Reached > 0 })
}

func reachedModules(t *testing.T, source Source) (names []string) {
	t.Helper()
	for _, f := range listFunctions(t, source) {
		if f.Reached > 0 {
			names = append(names, f.Module)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for", what)
		}
	}
}
