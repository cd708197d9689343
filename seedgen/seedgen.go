// Package seedgen turns sessions, case files and source files into the cases
// that a campaign starts from.
//
// Every case that it returns is valid, and names its workspace only through
// holes and [testcase.Root], so it runs in any folder. Sessions are read as
// streams, and the same session always gives the same cases.
package seedgen

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

// An Input is the cases that came from one file or finding.
type Input struct {
	Path  string
	Cases []*testcase.Case
}

// Seeds reads sessions, case files, source files and folders of any of them.
// It cuts sessions into episodes, and drops every case that repeats an earlier
// one, and inputs that are then empty.
//
// A path that cannot be read is an error. Damage within a session, or a bad
// file within a folder, is a warning to log, which may be nil.
func Seeds(ctx context.Context, paths []string, log *slog.Logger) ([]Input, error) {
	var inputs []Input
	l := newLoader(log, withoutRepeats(func(in Input) { inputs = append(inputs, in) }))
	l.session = l.readEpisodes
	if err := l.loadAll(ctx, paths); err != nil {
		return nil, err
	}
	return inputs, nil
}

// Whole is like [Seeds], but each input is one case: a session keeps all its
// steps, repeats stay, and a campaign's folder stands for its findings.
func Whole(ctx context.Context, paths []string, log *slog.Logger) ([]Input, error) {
	var inputs []Input
	l := newLoader(log, func(in Input) { inputs = append(inputs, in) })
	l.session, l.findingsOnly = l.readWhole, true
	if err := l.loadAll(ctx, paths); err != nil {
		return nil, err
	}
	return inputs, nil
}

func (l *loader) readEpisodes(ctx context.Context, path string) error {
	var cut *cutter
	err := l.readSession(ctx, path, func(h recorder.Header) func(recorder.Event) {
		cut = newCutter(h)
		return cut.feed
	})
	if err != nil {
		return err
	}
	cut.finish()
	l.emitEpisodes(path, cut)
	return nil
}

func (l *loader) emitEpisodes(path string, cut *cutter) {
	in := Input{Path: path}
	for _, episode := range cut.take() {
		if err := episode.Validate(); err != nil {
			l.log.Warn(fmt.Sprintf("%s: skipped an episode: %v", path, err))
		} else {
			in.Cases = append(in.Cases, episode)
		}
	}
	l.emit(in)
}

func (l *loader) readWhole(ctx context.Context, path string) error {
	var conv *converter
	err := l.readSession(ctx, path, func(h recorder.Header) func(recorder.Event) {
		conv = newConverter(h)
		return conv.feed
	})
	if err != nil {
		return err
	}
	c := conv.whole()
	if err := c.Validate(); err != nil {
		return fmt.Errorf("%s does not make one case: %w: cut it up with lspproxy seeds", path, err)
	}
	l.emit(Input{Path: path, Cases: []*testcase.Case{c}})
	return nil
}

// readSession gives the header to start, and the events to what that returns.
func (l *loader) readSession(ctx context.Context, path string, start func(recorder.Header) func(recorder.Event)) error {
	r, err := recorder.Open(path)
	if err != nil {
		return err
	}
	defer r.Close()
	feed := start(r.Header)
	for event := range r.Events() {
		if err := ctx.Err(); err != nil {
			return err
		}
		feed(event)
	}
	for _, warning := range r.Warnings() {
		l.log.Warn(warning)
	}
	return nil
}

// readCase shares one folder among neighbouring cases, and so their texts.
func (l *loader) readCase(path, reportAs string) error {
	dir := filepath.Dir(path)
	if l.folders[dir] == nil {
		l.folders[dir] = testcase.NewFolder(dir)
	}
	c, err := l.folders[dir].Load(filepath.Base(path))
	if errors.Is(err, testcase.ErrNotACase) {
		return errOtherKind
	}
	if err == nil {
		l.emit(Input{Path: reportAs, Cases: []*testcase.Case{c}})
	}
	return err
}
