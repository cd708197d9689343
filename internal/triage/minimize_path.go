package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

// Reproduce reads the one session, case or finding at path, and runs it until it
// fails. Without a command in opts, it takes the one that was recorded. Close the
// lab after use.
func Reproduce(ctx context.Context, path string, opts executor.Options) (*Lab, Evidence, error) {
	inputs, err := seedgen.Whole(ctx, []string{path}, opts.Log)
	if err != nil {
		return nil, Evidence{}, err
	}
	cases := CasesOf(inputs)
	if len(cases) != 1 {
		return nil, Evidence{}, fmt.Errorf("%s holds %d inputs: name one session, case or finding", path, len(cases))
	}
	was, err := findingAt(inputs[0].Path)
	if err != nil {
		return nil, Evidence{}, err
	}
	choice, err := servers.Choose(opts.Command, cases, opts.Log)
	if err != nil {
		return nil, Evidence{}, err
	}
	c := cases[0].Clone()
	if len(c.Origin.Command) == 0 || len(opts.Command) > 0 {
		c.Origin = choice.Origin // The result must find the server that it fails on.
	}
	opts.Command = choice.Command
	lab := NewLab(was.Limits.under(opts))
	runs := max(flakyRuns, was.runsToShow())
	e, err := lab.failure(ctx, c, was, runs)
	switch {
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted before it had failed, so nothing was written")
	case err != nil:
		err = fmt.Errorf("%s: %w", path, err)
	case e.Result.Outcome == executor.OK:
		err = fmt.Errorf("%s does not make %s fail in %d runs, so there is nothing to minimise: name the server that fails after --",
			path, servers.Name(choice.Command), runs)
	default:
		return lab, e, nil
	}
	lab.Close()
	return nil, Evidence{}, err
}

// IsFolder reports whether a path names a folder, which need not exist yet.
func IsFolder(path string) bool {
	return path != "" && os.IsPathSeparator(path[len(path)-1]) || isDir(path)
}

// MinimizeTo minimises for at most some time, if that is not zero, and tells
// progress of each smaller case. It writes a case to a file, and a finding to a folder.
func (l *Lab) MinimizeTo(ctx context.Context, e Evidence, out string, limit time.Duration, progress func(*testcase.Case)) (Minimized, error) {
	m := Minimized{Case: e.Case, Result: e.Result, progress: progress}
	existing, err := checkOut(out, e.Result)
	if err == nil && !existing {
		err = save(out, e) // This finds a bad path before the work is done.
	}
	if err != nil {
		return m, err
	}
	limited := ctx
	if limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if m, err = l.Minimize(limited, m); !IsFolder(out) {
		return m, errors.Join(err, save(out, Evidence{Case: m.Case}))
	}
	final, _ := l.Conclude(context.WithoutCancel(ctx), m) // If it fails, the case is still worth saving.
	switch {
	case final.Result != nil:
	case existing:
		return m, cmp.Or(err, fmt.Errorf("the smaller case does not fail again, so %s is unchanged", out))
	default:
		final = l.Unconfirmed(m.Case, m.Result, nil)
	}
	return m, errors.Join(err, save(out, final))
}

// checkOut lets a result replace only a case, or the finding that it is.
func checkOut(out string, failed *executor.Result) (existing bool, err error) {
	entries, _ := os.ReadDir(out)
	if info, _ := os.Stat(out); info == nil || len(entries) == 0 && (info.IsDir() || info.Size() == 0) {
		return false, nil
	}
	if !IsFolder(out) {
		if _, err := testcase.Load(out); err != nil {
			return false, fmt.Errorf("--out %s would replace a file that is no case: name another", out)
		}
		return true, nil
	}
	was, err := ReadFinding(out)
	if err != nil {
		return false, fmt.Errorf("--out %s holds other files: name a new folder", out)
	}
	if !was.Has(failed.Signature) {
		return false, fmt.Errorf("--out %s holds the finding %q, and this failure is %q: name a new folder", out, was.Signature, failed.Signature)
	}
	return true, nil
}

func save(out string, e Evidence) (err error) {
	if IsFolder(out) {
		_, err = WriteFinding(out, e)
	} else {
		err = e.Case.Save(out)
	}
	if err != nil {
		return fmt.Errorf("cannot write the result: %w: choose another --out", err)
	}
	return nil
}
