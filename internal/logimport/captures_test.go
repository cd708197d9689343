package logimport

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/capturetest"
	"github.com/lspproxy/lspproxy/recorder"
)

func wireMessages(tb testing.TB, c capturetest.Capture, sides ...recorder.Kind) (list []string) {
	for _, m := range c.Messages {
		if slices.Contains(sides, m.From) {
			list = append(list, string(m.From)+" "+canonical(tb, m.Body()))
		}
	}
	return list
}

func TestALogAgreesWithItsCapture(t *testing.T) {
	compared := false
	for _, c := range capturetest.All(t) {
		logs, _ := filepath.Glob("../../../shared/captures/logs/" + c.Name + ".*")
		for _, log := range logs {
			compared = true
			t.Run(filepath.Base(log), func(t *testing.T) {
				result, err := Import(t.Context(), Options{Logs: []string{log}, Out: t.TempDir()})
				if err != nil || len(result.Sessions) != 1 || len(result.Warnings) > 0 {
					t.Fatal(result, err)
				}
				s := result.Sessions[0]
				for _, side := range []recorder.Kind{recorder.Client, recorder.Server} {
					sameMessages(t, messagesOf(t, s.Path, side), wireMessages(t, c, side))
				}
				if got := documentsOf(t, s.Path); !maps.Equal(got, c.Final) {
					t.Errorf("the documents are %q, want %q", got, c.Final)
				}
				if gaps := textOf(t, s.Path, recorder.Gap); gaps != "" || !strings.HasPrefix(s.Server, strings.Split(c.Name, "-")[1]) {
					t.Errorf("server %q, gaps %q", s.Server, gaps)
				}
			})
		}
	}
	if !compared {
		t.Skip("no capture has a log")
	}
}

func TestRawStreamsInAnyArrangement(t *testing.T) {
	for _, c := range capturetest.All(t) {
		if len(c.Messages) > 400 {
			continue
		}
		var both strings.Builder
		wire := map[recorder.Kind]string{}
		for _, m := range c.Messages {
			both.Write(m.Wire)
			wire[m.From] += string(m.Wire)
		}
		client, server := wire[recorder.Client], wire[recorder.Server]
		t.Run(c.Name, func(t *testing.T) {
			sameMessages(t, allMessages(t, importText(t, both.String(), 1)[0].Path), wireMessages(t, c, recorder.Client, recorder.Server))
			for side, note := range map[recorder.Kind]string{recorder.Client: "only the editor's", recorder.Server: "only the server's"} {
				s := importText(t, wire[side], 1)[0]
				sameMessages(t, allMessages(t, s.Path), wireMessages(t, c, side))
				wantNotes(t, s, note)
			}
			dir := t.TempDir()
			a, b := writeFile(t, filepath.Join(dir, "a"), client), writeFile(t, filepath.Join(dir, "b"), server)
			for _, logs := range [][]string{{a, b}, {b, a}, {writeFile(t, filepath.Join(dir, "c"), client+server)}} {
				result, err := Import(t.Context(), Options{Logs: logs, Out: t.TempDir()})
				if err != nil || len(result.Sessions) != 1 {
					t.Fatal(logs, result, err)
				}
				s := result.Sessions[0]
				for side := range wire {
					sameMessages(t, messagesOf(t, s.Path, side), wireMessages(t, c, side))
				}
				if notes := strings.Join(s.Missing, "\n"); strings.Contains(notes, "unanswered") || strings.Contains(notes, "skips") {
					t.Errorf("%s: responses are out of place: %s", logs, notes)
				}
			}
		})
	}
}

// The truth is what a relay in front of each server recorded.
func TestNeovimsServersAreToldApart(t *testing.T) {
	sessions := importText(t, fixture(t, "several.lsp.log"), 4)
	for i, server := range []string{"ruff", "pyright-langserver", "ruff", "clangd"} {
		truth := writeFile(t, filepath.Join(t.TempDir(), "truth.jsonl"), fixture(t, "several."+string(rune('1'+i))+".jsonl"))
		s := sessions[i]
		if s.Server != server {
			t.Errorf("session %d is of %q, want %q", i, s.Server, server)
		}
		sameMessages(t, messagesOf(t, s.Path, recorder.Client), messagesOf(t, truth, recorder.Client))
		sameMessages(t, messagesOf(t, s.Path, recorder.Server), messagesOf(t, truth, recorder.Server))
		if got, want := textOf(t, s.Path, recorder.Stderr), textOf(t, truth, recorder.Stderr); got != want {
			t.Errorf("the stderr of %s is %q, want %q", server, got, want)
		}
	}
}

func TestClangdsMirrorAgreesWithItsLog(t *testing.T) {
	mirror, log := importText(t, fixture(t, "crash.mirror"), 1)[0], importText(t, fixture(t, "crash.clangd.log"), 1)[0]
	sameMessages(t, allMessages(t, mirror.Path), messagesOf(t, log.Path, recorder.Client))
	wantNotes(t, mirror, "clangd is a guess")
}

// The first batch is the same in both encodings, so only a later one shows whose it is.
func TestBatchesOfChangesFollowTheirEncoding(t *testing.T) {
	var log strings.Builder
	say := func(topic, format string, args ...any) {
		fmt.Fprintf(&log, "[DEBUG][2026-01-02 03:04:05] rpc.lua:1\t%q\t{ %s }\n", topic, fmt.Sprintf(format, args...))
	}
	for _, encoding := range []string{"utf-16", "utf-8"} {
		say("Starting RPC client", `cmd = { %q }`, encoding)
		say("rpc.send", `id = 1, method = "initialize", params = { rootPath = "/w" }`)
		say("rpc.receive", `id = 1, result = { capabilities = { positionEncoding = %q, textDocumentSync = 2 } }`, encoding)
		say("rpc.send", `method = "initialized"`)
		say("rpc.send", `method = "textDocument/didOpen", params = { textDocument = { uri = "file:///w/a", text = "é123" } }`)
	}
	change := func(version int, columns ...int) {
		var list []string
		for _, c := range columns {
			list = append(list, fmt.Sprintf(`{ range = { start = { character = %d }, ["end"] = { character = %[1]d } }, text = "%c" }`, c, "xyyy"[min(c, 3)]))
		}
		say("rpc.send", `method = "textDocument/didChange", params = { contentChanges = { %s }, textDocument = { uri = "file:///w/a", version = %d } }`,
			strings.Join(list, ", "), version)
	}
	change(1, 0)
	change(2, 0, 4)
	change(2, 3)
	for _, s := range importText(t, log.String(), 2) {
		if got := documentsOf(t, s.Path)["a"]; got != "xé1y23" {
			t.Errorf("the server for %s got %q", s.Server, got)
		}
	}
}
