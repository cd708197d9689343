package proxy

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/lspproxy/lspproxy/internal/realtool"
)

func TestTapSeesEveryStream(t *testing.T) {
	var stdout, stderr bytes.Buffer
	var mu sync.Mutex
	var seen [3]string
	exit, err := Relay{
		Command: []string{realtool.Need(t, "sh"), "-c", "tr a-z A-Z; printf log >&2; exit 3"},
		Stdin:   strings.NewReader("ping"), Stdout: &stdout, Stderr: &stderr,
		Tap: func(stream Stream, data []byte) {
			mu.Lock()
			defer mu.Unlock()
			seen[stream] += string(data)
		},
	}.Run(t.Context())
	if err != nil || exit != (Exit{Status: 3, Dismissed: true}) || stdout.String() != "PING" || stderr.String() != "log" {
		t.Errorf("exit %v, stdout %q, stderr %q, error %v", exit, &stdout, &stderr, err)
	}
	mu.Lock()
	defer mu.Unlock()
	if seen != [3]string{"ping", "PING", "log"} {
		t.Errorf("the tap saw %q", seen)
	}
}

func TestCancellingEndsTheServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stdin, editor := io.Pipe()
	defer editor.Close()
	exit, err := Relay{
		Command: []string{realtool.Need(t, "cat")},
		Stdin:   stdin, Stdout: io.Discard, Stderr: io.Discard, Started: cancel,
	}.Run(ctx)
	if err != nil || exit.Status == 0 {
		t.Errorf("exit %v, error %v", exit, err)
	}
}
