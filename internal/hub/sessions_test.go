package hub

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func recording(messages int) string {
	return `{"format":"lspproxy-session","version":1,"started":"2026-01-02T03:04:05Z","command":["gopls"],"cwd":"/w"}` + "\n" +
		strings.Repeat(`{"t":1,"kind":"client","msg":{"jsonrpc":"2.0","method":"initialized"}}`+"\n", messages)
}

func share(t *testing.T, h *Hub, key string, length int64, content string) bool {
	t.Helper()
	shared, err := h.PutSession(t.Context(), key, length, func(w io.Writer) error { _, err := io.WriteString(w, content); return err })
	if err != nil {
		t.Fatal(err)
	}
	return shared
}

func testSupersede(t *testing.T, open func() *Hub) {
	h, other := open(), open()
	for _, step := range []struct {
		length   int64
		messages int
		shared   bool
	}{{10, 1, true}, {10, 1, false}, {20, 3, true}, {15, 2, false}, {20, 4, true}} {
		if shared := share(t, h, "key", step.length, recording(step.messages)); shared != step.shared {
			t.Errorf("%+v: shared is %v", step, shared)
		}
	}
	if s, err := other.Session(t.Context(), "key"); err != nil || s.Length != 20 {
		t.Errorf("the index has %+v, %v", s, err)
	}
	if s, err := other.Session(t.Context(), "another"); err != nil || s.Length != 0 {
		t.Errorf("for another key, the index has %+v, %v", s, err)
	}
	list, err := other.Sessions(t.Context())
	if err != nil || len(list) != 1 || list[0].Summary.Messages != 4 || list[0].Summary.Server != "gopls" {
		t.Fatalf("the list is %+v, %v", list, err)
	}
	var got []string
	err = other.ReadSessions(t.Context(), Cursor{}, false, func(s Session) error {
		path, err := other.FetchSession(t.Context(), s, t.TempDir())
		data, _ := os.ReadFile(path)
		got = append(got, fmt.Sprint(errors.Is(err, ErrNotFound), string(data) == recording(4)))
		return nil
	})
	if want := "true false,true false,false true"; err != nil || strings.Join(got, ",") != want {
		t.Errorf("gone and whole are %q, %v, want %q", got, err, want)
	}
}
