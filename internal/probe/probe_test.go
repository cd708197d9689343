package probe

import (
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/proxy"
)

func TestJudge(t *testing.T) {
	for want, openings := range map[verdict][]string{
		lsp:       {"Content-Length: 2\r\n\r\n{}", "content-length:", "\ufeff\r\nContent-Type: a; b=c\r\nCONTENT-LENGTH: 2"},
		undecided: {"", "Cont", "Content-Length", "Content-Type: a\r\n"},
		other:     {"import os", "a.py\n", "word\n", "Key: value\n\nContent-Length: 2", "\x00", strings.Repeat("key: value\n", 400)},
	} {
		for _, opening := range openings {
			if got := judge([]byte(opening)); got != want {
				t.Errorf("%.40q: got %d, want %d", opening, got, want)
			}
		}
	}
}

func TestTheGateLosesNothingFromBeforeItOpens(t *testing.T) {
	var heard []string
	g := gate{
		started: func() { heard = append(heard, "started") },
		tap:     func(_ proxy.Stream, data []byte) { heard = append(heard, string(data)) },
	}
	buf := []byte("log")
	g.pass(proxy.Stderr, buf)
	g.pass(proxy.FromClient, append(buf[:0], "Con"...))
	if heard != nil {
		t.Fatalf("too early: %q", heard)
	}
	g.pass(proxy.FromClient, []byte("tent-Length: 2"))
	g.pass(proxy.FromServer, []byte("reply"))
	if want := []string{"started", "log", "Con", "tent-Length: 2", "reply"}; !slices.Equal(heard, want) {
		t.Errorf("got %q, want %q", heard, want)
	}
}

func TestAShutGateStartsNothing(t *testing.T) {
	g := gate{started: func() { t.Error("a session began after the server's end") }}
	g.shut()
	g.pass(proxy.FromClient, []byte("Content-Length: 2"))
}
