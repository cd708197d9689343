package harvest

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/internal/anonymize"
	"github.com/lspproxy/lspproxy/internal/redact"
	"github.com/lspproxy/lspproxy/recorder"
)

// maxSession is days of editing. Redacting it takes about ten times as much memory.
const maxSession = 128 << 20

// A recording is a session in memory.
type recording struct {
	header recorder.Header
	events []recorder.Event
}

// read reads a session, or as much of it as fits. It also returns a hash of its content.
func (h *harvester) read(path string) (rec recording, sum string, err error) {
	r, err := recorder.Open(path)
	if err != nil {
		return rec, "", inputError{err}
	}
	defer r.Close()
	rec.header = r.Header
	hash, size := sha256.New(), 0
	fmt.Fprintln(hash, rec.header)
	var warnings []string
	for e := range r.Events() {
		if size += len(e.Text) + len(e.Message); size > maxSession {
			h.Log.Warn(fmt.Sprintf("%s: only its first %d MiB are shared", path, maxSession>>20))
			break
		}
		// A skipped line may have been an edit, and redaction must know of it.
		if now := r.Warnings(); !slices.Equal(now, warnings) {
			if e.Kind != recorder.Gap || len(now) > len(warnings)+1 {
				rec.events = append(rec.events, recorder.Event{At: e.At, Kind: recorder.Gap, From: recorder.Client, Text: "a line was damaged"})
			}
			warnings = now
		}
		fmt.Fprintln(hash, e.At, e.Kind, e.Path, e.Text)
		hash.Write(e.Message)
		rec.events = append(rec.events, e)
	}
	return rec, hex.EncodeToString(hash.Sum(nil)[:16]), nil
}

// identity stays the same while a session grows, and when its file is renamed or
// compressed. Its hash leaves, so it holds no content that a guess could be checked against.
func (rec recording) identity(path string) string {
	first, name := rec.events[0], ""
	if rec.header.Started.Nanosecond()%int(time.Millisecond) == 0 {
		name = filepath.Base(stem(path)) // A log's clock is too coarse to tell sessions apart.
	}
	return fmt.Sprint(rec.header.Started.UTC(), len(rec.header.Dir), len(rec.header.Command), first.At, len(first.Message), name)
}

func (h *harvester) clean(rec recording) (recording, []redact.Redaction) {
	header, events, redactions := redact.Session(rec.header, rec.events, h.Redact)
	if h.Anonymize {
		header, events = anonymize.Session(header, events, h.key)
	}
	return recording{header, events}, redactions
}

func (rec recording) write(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	writeLine := func(line []byte, err error) error {
		_, _ = buffered.Write(append(line, '\n')) // Flush reports it.
		return err
	}
	err := writeLine(rec.header.MarshalJSON())
	for i := 0; i < len(rec.events) && err == nil; i++ {
		err = writeLine(rec.events[i].MarshalJSON())
	}
	return cmp.Or(err, buffered.Flush())
}

// session shares a session, unless it is as it was when it was last shared.
func (h *harvester) session(ctx context.Context, path string) error {
	if found, _ := recorder.Find(path); len(found) == 1 {
		path = found[0] // It may have been compressed since it was listed.
	}
	info, err := os.Stat(path)
	if err != nil {
		return inputError{err}
	}
	abs, _ := filepath.Abs(path)
	stamp := h.stamp(info)
	if h.ledger != nil && h.ledger.Sessions[abs].Stamp == stamp {
		h.result.Unchanged++
		return nil
	}
	rec, sum, err := h.read(path)
	if err != nil || len(rec.events) == 0 {
		return err
	}
	cleaned, redactions := h.clean(rec)
	if h.DryRun != nil {
		return h.preview(path, redactions, cleaned.write)
	}
	key := h.ledger.keyFor(abs, rec.identity(path), sum)
	shared, err := h.hub.PutSession(ctx, key, int64(len(rec.events)), cleaned.write)
	if err != nil {
		return err
	}
	h.ledger.note(abs, entry{Stamp: stamp, Key: key, Sum: sum})
	if h.count(shared, redactions); shared && h.Watch {
		h.Log.Info("shared " + path)
	}
	return nil
}

// stamp changes with the file, and with whatever else changes what leaves.
func (h *harvester) stamp(info os.FileInfo) string {
	sum := sha256.Sum256(fmt.Append(nil, info.Size(), info.ModTime().UnixNano(), h.Redact, h.key, programVersion()))
	return hex.EncodeToString(sum[:12])
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func (h *harvester) preview(path string, redactions []redact.Redaction, write func(io.Writer) error) error {
	hash, size := sha256.New(), new(counter)
	if err := write(io.MultiWriter(h.DryRun, hash, size)); err != nil {
		return err
	}
	p := Preview{Path: path, Redactions: append([]redact.Redaction{}, redactions...)}
	p.Hash, p.Size = hex.EncodeToString(hash.Sum(nil)), int64(*size)
	h.result.Previews = append(h.result.Previews, p)
	h.count(true, redactions)
	return nil
}
