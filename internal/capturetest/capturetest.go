// Package capturetest reads captures for tests: folders of verbatim traffic
// between a real editor and a real server.
//
// A capture holds client.bin and server.bin (the bytes each side wrote),
// timeline.tsv (milliseconds, side, offset and length of each message),
// root.txt, stderr.txt, and the files before and after in workspace/ and final/.
package capturetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/recorder"
)

// A Capture is one editing session.
type Capture struct {
	// Name is EDITOR-SERVER, with an optional further part.
	Name, Root, Stderr string
	Messages           []Message
	// Workspace and Final map relative paths to text.
	Workspace, Final map[string]string
}

// A Message is one message with its header, as it was on the wire.
type Message struct {
	At   time.Duration
	From recorder.Kind
	Wire []byte
}

// All loads the captures in testdata/captures, and those in ../shared/captures
// beside the repository if there are any.
func All(tb testing.TB) []Capture {
	tb.Helper()
	_, self, _, _ := runtime.Caller(0)
	repo := filepath.Join(filepath.Dir(self), "..", "..")
	byName := map[string]Capture{}
	for _, dir := range []string{"testdata/captures", "../shared/captures"} {
		timelines, _ := fs.Glob(os.DirFS(filepath.Join(repo, dir)), "*/timeline.tsv")
		for _, timeline := range timelines {
			c := load(tb, filepath.Join(repo, dir, filepath.Dir(timeline)))
			byName[c.Name] = c
		}
	}
	if len(byName) == 0 {
		tb.Skip("there are no captures")
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Capture) int { return strings.Compare(a.Name, b.Name) })
}

func load(tb testing.TB, dir string) Capture {
	tb.Helper()
	files := ReadTree(tb, dir)
	c := Capture{
		Name:      filepath.Base(dir),
		Root:      strings.TrimSpace(files["root.txt"]),
		Stderr:    files["stderr.txt"],
		Workspace: ReadTree(tb, filepath.Join(dir, "workspace")),
		Final:     ReadTree(tb, filepath.Join(dir, "final")),
	}
	for line := range strings.Lines(files["timeline.tsv"]) {
		var ms, offset, length int
		var side string
		if _, err := fmt.Sscan(line, &ms, &side, &offset, &length); err != nil {
			tb.Fatalf("%s: timeline line %q: %v", dir, line, err)
		}
		wire := []byte(files[side+".bin"][offset : offset+length])
		c.Messages = append(c.Messages, Message{time.Duration(ms) * time.Millisecond, recorder.Kind(side), wire})
	}
	return c
}

// ReadTree returns the text of every file under dir, by its relative path.
func ReadTree(tb testing.TB, dir string) map[string]string {
	tb.Helper()
	files, tree := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		files[name] = string(data)
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}

// Body returns the message without its header.
func (m Message) Body() []byte {
	_, body, _ := bytes.Cut(m.Wire, []byte("\r\n\r\n"))
	return body
}

// WriteSession writes the capture as the session dir/NAME.jsonl, and returns
// that path.
func (c Capture) WriteSession(tb testing.TB, dir string) string {
	tb.Helper()
	server := strings.Split(c.Name, "-")[1]
	lines := []any{recorder.Header{Started: time.Unix(0, 0).UTC(), Command: []string{server}, Dir: c.Root}}
	var at time.Duration
	for i, m := range c.Messages {
		at = m.At
		lines = append(lines, recorder.Event{At: at, Kind: m.From, Message: m.Body()})
		if i > 0 {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(c.Workspace)) {
			lines = append(lines, recorder.Event{At: at, Kind: recorder.File, Path: name, Text: c.Workspace[name]})
		}
	}
	if c.Stderr != "" {
		lines = append(lines, recorder.Event{At: at, Kind: recorder.Stderr, Text: c.Stderr})
	}
	var out bytes.Buffer
	for _, line := range append(lines, recorder.Event{At: at, Kind: recorder.Exit}) {
		if err := json.NewEncoder(&out).Encode(line); err != nil {
			tb.Fatal(err)
		}
	}
	path := filepath.Join(dir, c.Name+".jsonl")
	if err := os.WriteFile(path, out.Bytes(), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}
