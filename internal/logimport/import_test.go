package logimport

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/timeline"
	"github.com/lspproxy/lspproxy/recorder"
)

// fixture returns the text of testdata/NAME.gz.
func fixture(tb testing.TB, name string) string {
	tb.Helper()
	packed, err := os.ReadFile(filepath.Join("testdata", name+".gz"))
	if err != nil {
		tb.Fatal(err)
	}
	in, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		tb.Fatal(err)
	}
	text, err := io.ReadAll(in)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func writeFile(tb testing.TB, path, text string) string {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func tryImport(tb testing.TB, log, workspace string) (Result, error) {
	return Import(tb.Context(), Options{Logs: []string{"-"}, Stdin: strings.NewReader(log), Out: tb.TempDir(), Workspace: workspace})
}

func importText(tb testing.TB, log string, sessions int) []Session {
	tb.Helper()
	result, err := tryImport(tb, log, "")
	if err != nil || len(result.Sessions) != sessions {
		tb.Fatalf("got %+v and error %v, want %d sessions", result, err, sessions)
	}
	return result.Sessions
}

func eventsOf(tb testing.TB, path string, kinds ...recorder.Kind) (events []recorder.Event) {
	tb.Helper()
	r, err := recorder.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer r.Close()
	for e := range r.Events() {
		if slices.Contains(kinds, e.Kind) {
			events = append(events, e)
		}
	}
	for _, warning := range r.Warnings() {
		if !strings.Contains(warning, "has a gap") && !strings.Contains(warning, "more like these") {
			tb.Error(warning)
		}
	}
	return events
}

func textOf(tb testing.TB, path string, kind recorder.Kind) string {
	tb.Helper()
	var text strings.Builder
	for _, e := range eventsOf(tb, path, kind) {
		text.WriteString(e.Text)
	}
	return text.String()
}

// canonical spells a message in one way, whatever its order of members and nulls.
func canonical(tb testing.TB, body []byte) string {
	tb.Helper()
	m, err := frame.Scan(body)
	if err != nil {
		tb.Fatal(err)
	}
	parts := []any{string(m.ID), m.Method, reply.Decode(m.Params), reply.Decode(m.Result)}
	if m.Error != nil {
		parts = append(parts, m.Error.Code, m.Error.Message)
	}
	text, _ := json.Marshal(parts)
	return string(text)
}

func messagesOf(tb testing.TB, path string, sides ...recorder.Kind) (list []string) {
	tb.Helper()
	for _, e := range eventsOf(tb, path, sides...) {
		list = append(list, string(e.Kind)+" "+canonical(tb, e.Message))
	}
	return list
}

func allMessages(tb testing.TB, path string) []string {
	tb.Helper()
	return messagesOf(tb, path, recorder.Client, recorder.Server)
}

func sameMessages(tb testing.TB, got, want []string) {
	tb.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			tb.Errorf("message %d is\n%.600s\nwant\n%.600s", i, got[i], want[i])
			return
		}
	}
	if len(got) != len(want) {
		tb.Errorf("got %d messages, want %d", len(got), len(want))
	}
}

func documentsOf(tb testing.TB, path string) map[string]string {
	tb.Helper()
	s, err := timeline.Read(path, nil)
	if err != nil {
		tb.Fatal(err)
	}
	texts := map[string]string{}
	for _, doc := range s.Documents {
		texts[doc.Path] = doc.Text
	}
	return texts
}

func wantNotes(tb testing.TB, s Session, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(s.Missing, "\n"), part) {
			tb.Errorf("no note says %q in %q", part, s.Missing)
		}
	}
}

func framed(bodies ...string) string {
	var stream []byte
	for _, body := range bodies {
		stream = frame.Append(stream, []byte(body))
	}
	return string(stream)
}
