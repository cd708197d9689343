package seedgen

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lspproxy/lspproxy/internal/gunzip"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

// errOtherKind says that a file is not what its name suggested.
var errOtherKind = errors.New("neither a session nor a case")

// A loader finds the inputs at some paths and hands them to emit.
type loader struct {
	log          *slog.Logger
	emit         func(Input)
	session      func(ctx context.Context, path string) error
	findingsOnly bool
	// admit is asked before each file is read, and enter is told of each folder.
	admit func(path string) bool
	enter func(dir string)

	folders map[string]*testcase.Folder
	sources sources
}

func newLoader(log *slog.Logger, emit func(Input)) *loader {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	seen := map[string]bool{}
	once := func(path string) bool {
		abs, _ := filepath.Abs(path)
		first := !seen[abs]
		seen[abs] = true
		return first
	}
	return &loader{log: log, emit: emit, admit: once, enter: func(string) {}, folders: map[string]*testcase.Folder{}, sources: sources{}}
}

func (l *loader) loadAll(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if err := l.load(ctx, path); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *loader) load(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil && recorder.IsSession(path): // It has been compressed.
		return l.load(ctx, path+gunzip.Extension)
	case errors.Is(err, fs.ErrNotExist) && isProgram(path):
		return fmt.Errorf("%s: %w: if it is the server, put -- before it", path, fs.ErrNotExist)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w: name a session, a case, a source file or a folder of them", path, fs.ErrNotExist)
	case err != nil:
		return err
	case info.IsDir():
		return l.loadFolder(ctx, path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file: copy it to one", path)
	case !l.admit(path):
		return nil
	case recorder.IsSession(path) || namedAsSession(path):
		return l.session(ctx, path)
	case syntax.ByPath(path) == nil:
		if err := l.readCase(path, path); !errors.Is(err, errOtherKind) {
			return err
		}
	}
	return l.readSource(path)
}

// A scope says what counts as an input in a part of a folder.
type scope int

const (
	anything  scope = iota
	noSources       // beside a finding, they are copies of the case's files
	campaign        // and a finding is its case alone
	findings        // and nothing but findings counts
)

// A walk is one pass over a folder.
type walk struct {
	*loader
	// found is set by any file of a known kind, and others lists the rest.
	found  bool
	others []string
}

func (l *loader) loadFolder(ctx context.Context, dir string) error {
	w, within := walk{loader: l}, anything
	if l.findingsOnly && isFile(filepath.Join(dir, outdir.Marker)) {
		within = findings
	} else if insideCampaign(dir) {
		within = campaign
	}
	if err := w.folder(ctx, dir, within); err != nil || w.found {
		return err
	}
	for _, path := range w.others {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := l.readSource(path); !errors.Is(err, errBinary) {
			l.skip(err)
		}
	}
	return nil
}

func (w *walk) folder(ctx context.Context, dir string, within scope) error {
	if finding := filepath.Join(dir, outdir.CaseFile); isFile(finding) {
		if within >= campaign || outdir.IsFinding(dir) {
			if w.admit(finding) {
				w.skip(w.readCase(finding, dir))
			}
			return nil
		}
		if _, err := testcase.Load(finding); err == nil {
			within = noSources
		}
	}
	w.enter(dir)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case entry.IsDir() && isSearched(path):
			w.skip(w.folder(ctx, path, within))
		case within != findings && !strings.HasPrefix(entry.Name(), ".") && isFile(path):
			w.skip(w.file(ctx, path, within))
		case within != findings && entry.Type().IsRegular() && namedAsSession(path) && isFile(path+gunzip.Extension): // Since it was listed.
			w.skip(w.file(ctx, path+gunzip.Extension, within))
		}
	}
	return err
}

func (w *walk) file(ctx context.Context, path string, within scope) error {
	if !w.admit(path) {
		w.found = true
		return nil
	}
	source := within == anything && !workspace.IsProjectFile(filepath.Base(path))
	err := errOtherKind
	switch ext := filepath.Ext(path); {
	case namedAsSession(path):
		w.found = true
		return w.session(ctx, path)
	case ext == ".json":
		err = w.readCase(path, path)
	case source && syntax.ByPath(path) != nil:
		err = w.readSource(path)
	}
	if !errors.Is(err, errOtherKind) {
		w.found = true
		return err
	}
	if source && filepath.Ext(path) != "" {
		w.others = append(w.others, path)
	}
	return nil
}

// skip reports what is wrong with a file that nobody named.
func (l *loader) skip(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		l.log.Warn("skipped " + err.Error())
	}
}

// isSearched reports whether a walk enters a folder that it meets.
func isSearched(dir string) bool {
	name := filepath.Base(dir)
	return !strings.HasPrefix(name, ".") && name != "node_modules" && !isFile(filepath.Join(dir, outdir.Marker))
}

// insideCampaign reports whether dir is a campaign's folder, one of its parts,
// or a finding.
func insideCampaign(dir string) bool {
	for _, up := range []string{".", "..", "../.."} {
		if isFile(filepath.Join(dir, up, outdir.Marker)) {
			return true
		}
	}
	return false
}

func namedAsSession(path string) bool {
	return filepath.Ext(strings.TrimSuffix(path, gunzip.Extension)) == ".jsonl"
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
