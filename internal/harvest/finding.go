package harvest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/internal/anonymize"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/redact"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

// draws is how many sets of aliases are tried. A failure can hang on the order or the
// hashes of names.
const draws = 3

// Anonymous returns the evidence of a failure's anonymous form, all of it from runs of
// that form. It is an error if that does not fail with the same signature.
func Anonymous(ctx context.Context, lab *triage.Lab, m triage.Minimized, key []byte) (triage.Evidence, error) {
	original := m.Case
	for draw := range draws {
		m.Case = anonymize.Case(original, append(slices.Clip(key), strings.Repeat("+", draw)...))
		if err := m.Case.Validate(); err != nil {
			return triage.Evidence{}, fmt.Errorf("the case cannot be anonymised: %w", err)
		}
		e, err := lab.Conclude(ctx, m)
		if err != nil {
			return triage.Evidence{}, err
		}
		if e.Result != nil {
			return withoutMachine(e, key), nil
		}
	}
	return triage.Evidence{}, errors.New("it no longer fails in the same way once it is anonymised, so nothing was written: " +
		"the failure needs a name, a comment or a string. Minimise it without --anonymize, and edit what is left")
}

// withoutMachine removes what the server's command line and log tell of this machine.
func withoutMachine(e triage.Evidence, key []byte) triage.Evidence {
	command := anonymize.Case(&testcase.Case{Origin: testcase.Origin{Command: e.Server.Command}}, key).Origin.Command
	var pairs []string
	for i, word := range e.Server.Command {
		if word != command[i] {
			pairs = append(pairs, word, command[i])
		}
	}
	result := *e.Result
	texts := []*string{&result.Title, &result.Detail, &result.Stack, &result.Stderr}
	if result.Server != nil {
		info := *result.Server
		result.Server, texts = &info, append(texts, &info.Version)
	}
	if e.Transcript != nil {
		for _, run := range e.Transcript.Runs {
			run.Command = append(slices.Clone(command[:1]), run.Command[1:]...)
			for i := 1; i < len(run.Command); i++ {
				texts = append(texts, &run.Command[i])
			}
		}
	}
	for _, s := range texts {
		*s = strings.NewReplacer(pairs...).Replace(*s)
	}
	redact.Texts(redact.Local(), texts...)
	e.Result, e.Server.Command = &result, command
	return e
}

// MinimizeAnonymous is [triage.Lab.MinimizeTo] for a result that is anonymised. Nothing
// is written before it has been seen to fail.
func MinimizeAnonymous(ctx context.Context, lab *triage.Lab, e triage.Evidence, out string, limit time.Duration, state string) (triage.Minimized, error) {
	m := triage.Minimized{Case: e.Case, Result: e.Result}
	if err := checkOut(out); err != nil {
		return m, err
	}
	key, err := Key(state)
	if err != nil {
		return m, err
	}
	limited := ctx
	if limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if m, err = lab.Minimize(limited, m); err != nil {
		return m, err
	}
	if e, err = Anonymous(context.WithoutCancel(ctx), lab, m, key); err != nil {
		return m, err
	}
	if m.Case, m.Result = e.Case, e.Result; triage.IsFolder(out) {
		_, err = triage.WriteFinding(out, e)
	} else {
		err = e.Case.Save(out)
	}
	if err != nil {
		return m, fmt.Errorf("cannot write the result: %w: choose another --out", err)
	}
	return m, nil
}

// checkOut keeps the result from replacing an original, and from lying beside one.
func checkOut(out string) error {
	entries, _ := os.ReadDir(out)
	if info, _ := os.Stat(out); info != nil && (len(entries) > 0 || !info.IsDir() && info.Size() > 0) {
		return fmt.Errorf("--out %s is not empty: with --anonymize, name a new file or folder", out)
	}
	return nil
}

// finding shares the anonymous form of the finding in a folder.
func (h *harvester) finding(ctx context.Context, folder string) error {
	was, err := triage.ReadFinding(folder)
	if err != nil {
		return inputError{err}
	}
	lab, e, err := triage.Reproduce(ctx, folder, h.Server)
	if err != nil {
		return inputError{err}
	}
	defer lab.Close()
	if e, err = Anonymous(ctx, lab, triage.Minimized{Case: e.Case, Result: e.Result, Finished: was.Minimized}, h.key); err != nil {
		return inputError{fmt.Errorf("%s: %w", folder, err)}
	}
	redact.Texts(h.Redact, &e.Result.Stack, &e.Result.Stderr, &e.Result.Detail, &e.Result.Title)
	scratch, err := os.MkdirTemp("", "lspproxy-finding-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	f, err := triage.WriteFinding(scratch, e)
	if err != nil {
		return err
	}
	if h.DryRun != nil {
		return h.preview(folder, nil, func(w io.Writer) error {
			for _, name := range []string{outdir.FindingFile, outdir.CaseFile, writeup.StackFile, writeup.StderrFile} {
				data, _ := os.ReadFile(filepath.Join(scratch, name)) // A failure may have no stack or log.
				if _, err := w.Write(data); err != nil {
					return err
				}
			}
			return nil
		})
	}
	server, isNew := servers.Name(e.Server.Command), true
	err = h.hub.ReadFindings(ctx, hub.Cursor{}, false, func(other hub.Finding) {
		isNew = isNew && (other.Server != server || !hub.Same(f, other.Summary) || hub.Improves(f, other.Summary))
	})
	if err == nil && isNew {
		_, err = h.hub.PutFinding(ctx, server, f)
	}
	if err == nil {
		h.count(isNew, nil)
	}
	return err
}
