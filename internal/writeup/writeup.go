// Package writeup turns a failure into what a maintainer needs: the source files,
// a report to paste, and a reproducer that runs without lspproxy.
//
// Sources and a server's words are data. They stay text in everything written here.
package writeup

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/testcase"
)

// The files of a finding, beside [outdir.CaseFile].
const (
	ReportFile     = "report.md"
	StackFile      = "stack.txt"
	StderrFile     = "stderr.txt"
	ReproducerFile = "reproduce.py"
	SourceFolder   = "files"
	EditedFolder   = "edited"
)

// A Phase says what it takes to make a server fail.
type Phase string

// The phases.
const (
	Load      Phase = "load"      // opening and editing are enough
	Operation Phase = "operation" // a request is needed
)

// Evidence is a case, and what is known of its failure.
type Evidence struct {
	Case   *testcase.Case
	Result *executor.Result
	// Transcript is that of Result. Without one there is no reproducer.
	Transcript *transcript.Transcript
	Server     executor.Options
	// Phase is empty unless the case failed in a fresh process, which it did in
	// Failed of Runs.
	Phase        Phase
	Failed, Runs int
	Minimized    bool
}

// Write fills a finding's folder, replacing what an earlier call put there. It
// returns the failure's place, if it has one, relative to the folder.
func Write(folder string, e Evidence) (*Place, error) {
	// The case comes first: all else can be made again from it.
	if err := e.Case.Save(filepath.Join(folder, outdir.CaseFile)); err != nil {
		return nil, err
	}
	script, err := reproducer(e)
	if err != nil {
		return nil, err
	}
	place, err := writePlace(folder, e)
	errs := []error{err, writeSources(filepath.Join(folder, SourceFolder), e.Case)}
	for name, content := range map[string]string{
		ReportFile: markdown(e), StackFile: e.Result.Stack, StderrFile: e.Result.Stderr, ReproducerFile: script,
	} {
		if path := filepath.Join(folder, name); content != "" {
			errs = append(errs, atomicfile.Write(path, []byte(content)))
		} else if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	if script != "" {
		errs = append(errs, os.Chmod(filepath.Join(folder, ReproducerFile), 0o700))
	}
	return place, errors.Join(errs...)
}

// writeSources writes the files as they are before the first step.
func writeSources(dir string, c *testcase.Case) error {
	root, err := filepath.Abs(dir)
	if err = cmp.Or(err, os.RemoveAll(dir)); err != nil {
		return err
	}
	for _, f := range c.Files { // A valid case's paths stay inside.
		if err := atomicfile.Write(filepath.Join(dir, filepath.FromSlash(f.Path)), []byte(withRoot(f.Text, root))); err != nil {
			return err
		}
	}
	return nil
}
