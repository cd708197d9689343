// Package harvest shares sessions and findings with a hub, after redacting them.
//
// It holds one session in memory at a time. What leaves depends only on the session, the
// options and this user's key, so a dry run shows the very bytes.
package harvest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/redact"
	"github.com/lspproxy/lspproxy/recorder"
)

// Options say what to share, where, and how.
type Options struct {
	// Paths are sessions, folders of them, and findings.
	Paths []string
	// To is the hub's address.
	To     string
	Redact redact.Options
	// Anonymize also renames identifiers, and blanks comments and strings.
	Anonymize bool
	// DryRun, if set, gets all that would leave, and no hub is opened.
	DryRun io.Writer
	// Watch goes on with new and growing sessions until the context ends.
	Watch bool
	// State is the folder for this user's key, and for notes of what has been shared.
	State string
	// Server checks an anonymised finding.
	Server executor.Options
	Log    *slog.Logger
}

// A Result counts what a harvest did.
type Result struct {
	// Shared counts the sessions and findings that the hub lacked. In a dry run it is all.
	Shared    int `json:"shared"`
	Unchanged int `json:"unchanged"`
	Failed    int `json:"failed"`
	// Redactions counts the masks in what was shared, and Kinds splits that.
	Redactions int                 `json:"redactions"`
	Kinds      map[redact.Kind]int `json:"kinds"`
	// Previews is set only in a dry run.
	Previews []Preview `json:"previews,omitempty"`
}

// A Preview describes one thing that would leave.
type Preview struct {
	Path string `json:"path"`
	hub.Sum
	Redactions []redact.Redaction `json:"redactions"`
}

type harvester struct {
	Options
	result Result
	key    []byte
	hub    *hub.Hub
	ledger *ledger
}

// Run shares what is new. An input that cannot be read is logged and counted, and the
// others are still shared.
func Run(ctx context.Context, opts Options) (Result, error) {
	h := &harvester{Options: opts, result: Result{Kinds: map[redact.Kind]int{}}}
	sessions, findings, err := h.find()
	if err == nil && opts.Anonymize {
		h.key, err = Key(opts.State)
	}
	if err == nil && opts.DryRun == nil {
		if err = h.connect(ctx); err == nil {
			defer func() { h.hub.Close() }() // A watch may have opened it anew.
		}
	}
	if err != nil {
		return h.result, err
	}
	for _, folder := range findings {
		if err := h.tolerate(ctx, h.finding(ctx, folder)); err != nil {
			return h.result, err
		}
	}
	if opts.Watch {
		err = h.watch(ctx)
	} else {
		for i := 0; i < len(sessions) && err == nil; i++ {
			err = h.tolerate(ctx, h.session(ctx, sessions[i]))
		}
	}
	h.saveLedger()
	return h.result, err
}

func (h *harvester) connect(ctx context.Context) (err error) {
	for warned := false; ; warned = true {
		if h.hub, err = hub.Open(ctx, h.To, hub.Options{Create: true, Log: h.Log}); err == nil {
			h.ledger = openLedger(h.State, h.hub.ID())
			return nil
		}
		if !h.Watch || !errors.Is(err, hub.ErrAway) {
			return err
		}
		if !warned {
			h.Log.Warn(err.Error() + ": waiting for it")
		}
		if !sleep(ctx, retryAfter) {
			return err
		}
	}
}

// find lists the inputs, without what is in the hub itself.
func (h *harvester) find() (sessions, findings []string, err error) {
	var rest []string
	for _, path := range h.Paths {
		if !outdir.IsFinding(path) {
			rest = append(rest, path)
		} else if findings = append(findings, path); !h.Anonymize {
			return nil, nil, fmt.Errorf("%s is a finding, which harvest shares only with --anonymize", path)
		}
	}
	all, err := recorder.Find(rest...)
	for _, path := range all {
		if !h.inHub(path) {
			sessions = append(sessions, path)
		}
	}
	return sessions, findings, err
}

func (h *harvester) inHub(path string) bool {
	hubDir, _ := filepath.Abs(h.To)
	path, _ = filepath.Abs(path)
	if _, err := os.Stat(hubDir); err != nil || h.To == "" {
		return false
	}
	return strings.HasPrefix(path, filepath.Join(hubDir, "sessions")+string(filepath.Separator))
}

// An inputError concerns one input, and not the hub.
type inputError struct{ error }

// tolerate counts and logs an input's error, and returns any other.
func (h *harvester) tolerate(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted: run it again to share the rest")
	}
	if _, ok := errors.AsType[inputError](err); !ok {
		return err
	}
	h.result.Failed++
	h.Log.Warn("not shared: " + err.Error())
	return nil
}

func (h *harvester) count(shared bool, redactions []redact.Redaction) {
	if !shared {
		h.result.Unchanged++
		return
	}
	h.result.Shared++
	for _, r := range redactions {
		h.result.Redactions += r.Count
		h.result.Kinds[r.Kind] += r.Count
	}
}

// saveLedger only warns, as without the ledger the next run is merely slower.
func (h *harvester) saveLedger() {
	if h.ledger == nil {
		return
	}
	if err := h.ledger.save(); err != nil {
		h.Log.Warn(fmt.Sprintf("cannot note what was shared, so the next run will read it all again: %v", err))
	}
}
