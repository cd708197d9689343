package coverage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

// nodeServer copies the Node server into an oddly named folder.
func nodeServer(t *testing.T) string {
	t.Helper()
	realtool.Need(t, "node")
	dir := filepath.Join(t.TempDir(), "a é%")
	run(t, "sh", "-c", `mkdir "$0" && cp testdata/server.cjs "$0" && chmod +x "$0/server.cjs"`, dir)
	return dir + "/server.cjs"
}

func TestV8FindsNodeHoweverItStarts(t *testing.T) {
	t.Parallel()
	program := nodeServer(t)
	link := filepath.Join(t.TempDir(), "bin")
	if err := os.Symlink(program, link); err != nil {
		t.Fatal(err)
	}
	want := open(t, "v8", "v8", program).Build()
	for _, command := range [][]string{{link}, {"node", program}, {script(t, `node '`+program+`'; exit`)}} {
		source, err := Open(t.Context(), "auto", command, Options{})
		if err != nil || source.Mode() != "v8" || source.Build() != want {
			t.Errorf("%q: %+v, %v, want v8 and the build %s", command, source, err, want)
		}
	}
}

// V8's own ranges for "12" and "1122" differ from those for "112".
func TestV8FeaturesDoNotDependOnCounts(t *testing.T) {
	t.Parallel()
	program := nodeServer(t)
	c := start(t, open(t, "v8", "v8", program), program)
	c.cover("1")
	if second := c.cover("2"); len(second) != 1 {
		t.Errorf("the other branch gave %x, want one feature", second)
	}
	for _, line := range []string{"12", "112", "2221", "1"} {
		if news := c.cover(line); len(news) != 0 {
			t.Errorf("%s gave %x", line, news)
		}
	}
}

func TestV8CoversChildrenAndWorkers(t *testing.T) {
	t.Parallel()
	program := nodeServer(t)
	source := open(t, "v8", "v8", program)
	c := start(t, source, program)
	for line, name := range map[string]string{"child": "inChild", "worker": "inWorker", "brief": "inBriefChild"} {
		before := reached(t, source, name)
		c.ask(line)
		if c.Collect(); before || !reached(t, source, name) {
			t.Errorf("%s: reached %t before, and %t after", name, before, reached(t, source, name))
		}
	}
}

func TestV8ChangesNothing(t *testing.T) {
	t.Parallel()
	program := nodeServer(t)
	source := open(t, "v8", "v8", program)
	for _, ending := range []string{"throw", "exit", "a"} {
		var stories []string
		for _, c := range []client{start(t, none{}, program), start(t, source, program)} {
			c.cover("b")
			reply := c.ask(ending)
			c.Stdin.Close()
			stories = append(stories, fmt.Sprint(reply, c.stderr(), c.Exit()))
			if _, covered := c.Probe.(none); !covered && len(c.Collect()) == 0 {
				t.Errorf("%s: the hits ended with the process", ending)
			}
		}
		if stories[0] != stories[1] {
			t.Errorf("%s: got\n%s\nwant\n%s", ending, stories[1], stories[0])
		}
	}
}

func TestV8DoesNotWaitForABusyServer(t *testing.T) {
	t.Parallel()
	program := nodeServer(t)
	source := open(t, "v8", "v8", program)
	gate, opener, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer gate.Close()
	defer opener.Close()
	c := startSpec(t, source, launch.Spec{Command: []string{program}, Files: map[int]*os.File{3: gate}})
	c.ask("b")
	c.ask("block")
	if early := slices.Concat(c.Collect(), c.Collect()); len(early) != 0 {
		t.Errorf("a blocked server reported %x", early)
	}
	opener.Close()
	c.ask("exit")
	c.Exit()
	// The first call may find the old question still open.
	await(t, "the late report", func() bool { c.Collect(); return reached(t, source, "beta") })
}

func TestV8Modules(t *testing.T) {
	t.Parallel()
	program := nodeServer(t)
	main := filepath.Join(filepath.Dir(program), "main.mjs")
	if err := os.WriteFile(main, []byte("\ufefffunction own() { return 1 }\nown()\nawait import('./server.cjs')\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	command := []string{"node", main}
	for pattern, want := range map[string]string{"*.mjs": "main.mjs", program: "server.cjs"} {
		source, err := Open(t.Context(), "v8", command, Options{Modules: []string{pattern}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(source.Close)
		startSpec(t, source, launch.Spec{Command: command}).cover("a")
		if got := reachedModules(t, source); !slices.Equal(got, []string{want}) {
			t.Errorf("%s covers %q", pattern, got)
		}
	}
	_, err := Open(t.Context(), "v8", command, Options{Modules: []string{"other.js"}})
	if err == nil || !strings.Contains(err.Error(), "main.mjs, server.cjs") {
		t.Errorf("a pattern that matches nothing: %v", err)
	}
}

func TestV8RefusesAChangedScript(t *testing.T) {
	t.Parallel()
	program := nodeServer(t)
	source := open(t, "v8", "v8", program)
	run(t, "sh", "-c", `echo 'alpha(1);' >>"$0"`, program)
	if _, _, err := source.Start(launch.Spec{Command: []string{program}}); err == nil || !strings.Contains(err.Error(), "changed during") {
		t.Errorf("Start = %v", err)
	}
	if open(t, "v8", "v8", program).Build() == source.Build() {
		t.Error("two builds have one identity")
	}
}
