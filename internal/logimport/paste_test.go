package logimport

import (
	"html"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lspproxy/lspproxy/recorder"
)

// samples has one run in each format.
var samples = []string{"crash.gopls.lsp.log", "start.vscode.log", "crash.clangd.log", "crash.gopls.log", "crash.mirror"}

func prefixed(prefix, log string) string {
	return prefix + strings.ReplaceAll(log, "\n", "\n"+prefix)
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
	return func(log string) string {
		encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(log)
		return encoded
	}
}

func TestAPastedLogGivesTheSameMessages(t *testing.T) {
	const before, after = "It crashes, and I don't know why. PROSE {\n\n", "\n\nPROSE: \"thanks\"!\n"
	pastes := map[string]func(string) string{
		"crlf":      func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"lf":        func(s string) string { return strings.ReplaceAll(s, "\r", "") },
		"cr":        func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"bom":       func(s string) string { return "\ufeff" + s },
		"utf-16le":  utf16(unicode.LittleEndian, unicode.UseBOM),
		"utf-16be":  utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"fence":     func(s string) string { return before + "```log\n" + s + "\n```" + after },
		"tight":     func(s string) string { return before + "```" + strings.TrimSpace(s) + "```" + after },
		"details":   func(s string) string { return "<details><summary>PROSE</summary>\n\n" + s + "\n</details>" + after },
		"pre":       func(s string) string { return "<pre><code>" + html.EscapeString(s) + "</code></pre>" + after },
		"quoted":    func(s string) string { return prefixed("> > ", before+"~~~\n"+s+"\n~~~") + after },
		"indented":  func(s string) string { return before + prefixed("    ", s) },
		"no tabs":   func(s string) string { return strings.ReplaceAll(s, "\t", "    ") },
		"no-break":  func(s string) string { return strings.ReplaceAll(s, `": {`, "\":\u00a0{") },
		"spaced":    func(s string) string { return strings.ReplaceAll(s, "\n", "  \n\n") },
		"coloured":  func(s string) string { return prefixed("\x1b[1;32m", s) },
		"a channel": func(s string) string { return prefixed("2025-01-02 03:04:05.678 [info] ", s) },
	}
	for _, sample := range samples {
		log := fixture(t, sample)
		plain := importText(t, log, 1)[0]
		want := allMessages(t, plain.Path)
		for name, paste := range pastes {
			t.Run(sample+"/"+name, func(t *testing.T) {
				s := importText(t, paste(log), 1)[0]
				sameMessages(t, allMessages(t, s.Path), want)
				if !slices.Equal(s.Missing, plain.Missing) || s.Crash != plain.Crash {
					t.Errorf("got %+v, want %+v", s, plain)
				}
				if stderr := textOf(t, s.Path, recorder.Stderr); strings.Contains(stderr, "PROSE") {
					t.Errorf("the prose became stderr: %s", stderr)
				}
			})
		}
	}
}

func TestACutLogGivesTheRest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sample := range samples {
		log := fixture(t, sample)
		whole := allMessages(t, importText(t, log, 1)[0].Path)
		for range 3 {
			at := random.IntN(len(log))
			var kept []string
			for _, half := range []string{log[:at], log[at:]} {
				result, _ := tryImport(t, half, "") // A half may have no whole message.
				if len(result.Sessions) > 1 {
					t.Fatalf("%s cut at %d gives %+v", sample, at, result)
				}
				for _, s := range result.Sessions {
					kept = append(kept, allMessages(t, s.Path)...)
				}
			}
			kept = slices.DeleteFunc(kept, func(m string) bool { return strings.HasPrefix(m, `client ["","initialize"`) })
			if len(kept) < len(whole)-1 || slices.ContainsFunc(kept, func(m string) bool { return !slices.Contains(whole, m) }) {
				t.Errorf("%s cut at %d gives %d of %d messages, or a new one", sample, at, len(kept), len(whole))
			}
		}
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	log := fixture(t, "start.vscode.log")
	at := func(s string) int { return strings.Index(log, s) }
	open := at("Sending notification 'textDocument/didOpen'")
	wantNotes(t, importText(t, log[open-30:], 1)[0], "no initialize", "no workspace files")
	wantNotes(t, importText(t, log[:open+200], 1)[0], "textDocument/didOpen at line", "is cut off")
	wantNotes(t, importText(t, log[:open+200]+"\n[...]\n"+log[at(" - (7)'.\nParams: {\n    \"textD"):], 1)[0],
		"no didOpen before the edits or requests in main.go", "the log skips")
	wantNotes(t, importText(t, log[:at("Received response 'initialize")], 1)[0], "1 request unanswered: initialize")
}

func TestMixedLogsGiveASessionEach(t *testing.T) {
	var logs []string
	var want [][]string
	for _, sample := range samples {
		logs = append(logs, fixture(t, sample))
		want = append(want, allMessages(t, importText(t, logs[len(logs)-1], 1)[0].Path))
	}
	// These two are the same run of gopls, which is why only the fuller one is kept.
	for i, s := range importText(t, strings.Join(logs, "\nAnd another:\n"), len(logs)-1) {
		sameMessages(t, allMessages(t, s.Path), slices.Delete(slices.Clone(want), 3, 4)[i])
	}
	restarted := logs[2] + strings.ReplaceAll(logs[2], "café", "tea")
	for _, s := range importText(t, restarted, 2) {
		if stderr := textOf(t, s.Path, recorder.Stderr); s.Messages != len(want[2]) || strings.Count(stderr, "clangd version") != 1 || s.Crash == "" {
			t.Errorf("got %+v with stderr %s", s, stderr)
		}
	}
}

func TestAStackInAnotherBlockIsKept(t *testing.T) {
	const stack = "panic: oops\n\ngoroutine 1 [running]:\nexample.com/x.Hover()\n\t/x/hover.go:12 +0x1\n"
	s := importText(t, "```\n"+fixture(t, "crash.gopls.log")+"```\nand then\n```\n"+stack+"```\n", 1)[0]
	if got := textOf(t, s.Path, recorder.Stderr); got != stack || !strings.Contains(s.Crash, "x.Hover") {
		t.Errorf("stderr is %q, and the crash %q", got, s.Crash)
	}
}
