package lspproxytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestMain(m *testing.M) {
	testserver.ServeIfAsked()
	os.Exit(m.Run())
}

type recorder struct {
	testing.TB
	errors []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestReplayFailsForEachFailingCase(t *testing.T) {
	dir := t.TempDir()
	empty := &recorder{TB: t}
	if Replay(empty, dir, testserver.Command()...); len(empty.errors) != 1 {
		t.Errorf("an empty folder gave %q", empty.errors)
	}
	for _, content := range []string{"fine", "LOADCRASH"} {
		c := &testcase.Case{Files: []testcase.File{{Path: "a", Text: content}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a"}}}
		if err := c.Save(filepath.Join(dir, content+".json")); err != nil {
			t.Fatal(err)
		}
	}
	r := &recorder{TB: t}
	if Replay(r, dir, testserver.Command()...); len(r.errors) != 1 || !strings.Contains(r.errors[0], "LOADCRASH.json: crash: cannot load") {
		t.Errorf("got %q, want only the crash", r.errors)
	}
}
