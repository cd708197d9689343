package triage

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/jsonfile"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/writeup"
)

// maxStacks is enough to show that a location is reached in many ways.
const maxStacks = 64

var findingFormat = jsonfile.Format{Name: "lspproxy-finding", Version: 1}

// A Finding is one place where the server fails.
type Finding struct {
	// Path is the finding's folder. It is not stored, so the folder can move.
	Path      string           `json:"path,omitempty"`
	Signature string           `json:"signature"`
	Title     string           `json:"title"`
	Outcome   executor.Outcome `json:"outcome"`
	// Phase is empty until the finding is confirmed.
	Phase writeup.Phase `json:"phase"`
	// Count is how often the campaign met it.
	Count int `json:"count"`
	// Confirmed is set if its case failed again in a fresh process, as it did in
	// Failed of Runs. Flaky is set if that is not all of them.
	Confirmed bool `json:"confirmed"`
	Flaky     bool `json:"flaky"`
	Failed    int  `json:"failed"`
	Runs      int  `json:"runs"`
	Minimized bool `json:"minimized"`
	Bytes     int  `json:"bytes"`
	Steps     int  `json:"steps"`
	// Place is nil if no step is about a file. Its file is absolute, and is stored
	// relative to the folder.
	Place *writeup.Place `json:"place,omitempty"`
	// Server is the name and version of the server that failed.
	Server string `json:"server"`
	// Limits are those that it failed under.
	Limits Limits `json:"limits"`
	// Fixed is set if a later build of the campaign's server does not have it.
	Fixed bool `json:"fixed,omitempty"`
	// Detail explains an oracle's finding.
	Detail string   `json:"detail,omitempty"`
	Stacks []string `json:"stacks"`
	// Aliases are the signatures that it had before it was minimised.
	Aliases []string `json:"aliases,omitempty"`
	// Known is set by [Known.Mark], and not stored.
	Known bool `json:"known,omitempty"`
}

// Limits are the options that decide whether a case fails.
type Limits struct {
	HangSeconds float64 `json:"hangSeconds"`
	MemoryBytes int64   `json:"memoryBytes"`
	Harness     bool    `json:"harness,omitempty"`
}

// under returns the options with these limits, where they name none.
func (l Limits) under(opts executor.Options) executor.Options {
	opts.HangTimeout = cmp.Or(opts.HangTimeout, time.Duration(l.HangSeconds*float64(time.Second)))
	opts.MemoryLimit, opts.Harness = cmp.Or(opts.MemoryLimit, l.MemoryBytes), opts.Harness || l.Harness
	return opts
}

// ReadFinding reads the finding in a folder.
func ReadFinding(folder string) (Finding, error) {
	var f Finding
	err := findingFormat.Read(filepath.Join(folder, outdir.FindingFile), &f)
	f.Path, f.Place = folder, absolutePlace(folder, f.Place)
	return f, err
}

// absolutePlace drops a place outside the folder, which may come from anyone.
func absolutePlace(folder string, stored *writeup.Place) *writeup.Place {
	folder, err := filepath.Abs(folder)
	if stored == nil || err != nil || !filepath.IsLocal(stored.File) {
		return nil
	}
	return &writeup.Place{File: filepath.Join(folder, stored.File), Line: max(1, stored.Line), Column: max(1, stored.Column)}
}

func storedPlace(folder string, place *writeup.Place) *writeup.Place {
	folder, err := filepath.Abs(folder)
	if place == nil || err != nil {
		return nil
	}
	file, _ := filepath.Rel(folder, place.File) // Both are absolute.
	return &writeup.Place{File: filepath.ToSlash(file), Line: place.Line, Column: place.Column}
}

// WriteFinding gives the finding in a folder new evidence, or starts one there.
func WriteFinding(folder string, e Evidence) (Finding, error) {
	f, err := ReadFinding(folder)
	if err != nil {
		f = Finding{Path: folder}
		f.count(e.Result)
	}
	err = f.adopt(e)
	return f, err
}

// Has reports whether a failure with the signature is this finding.
func (f *Finding) Has(signature string) bool {
	return f.Signature == signature || slices.Contains(f.Aliases, signature)
}

func (f *Finding) count(failed *executor.Result) {
	f.Count++
	f.addStacks(failed.StackHash)
}

func (f *Finding) addStacks(hashes ...string) {
	for _, hash := range hashes {
		if hash != "" && len(f.Stacks) < maxStacks && !slices.Contains(f.Stacks, hash) {
			f.Stacks = append(slices.Clip(f.Stacks), hash)
		}
	}
}

// adopt replaces the finding's evidence.
func (f *Finding) adopt(e Evidence) error {
	place, err := writeup.Write(f.Path, e)
	if err != nil {
		return err
	}
	f.Place = absolutePlace(f.Path, place)
	if f.Signature != "" && f.Signature != e.Result.Signature {
		f.Aliases = append(slices.Clip(f.Aliases), f.Signature)
	}
	f.Signature, f.Title, f.Outcome, f.Detail = e.Result.Signature, e.Result.Title, e.Result.Outcome, e.Result.Detail
	f.Phase, f.Confirmed, f.Flaky, f.Failed, f.Runs = e.Phase, e.Phase != "", 0 < e.Failed && e.Failed < e.Runs, e.Failed, e.Runs
	f.Minimized, f.Bytes, f.Steps, f.Server = e.Minimized, e.Case.Bytes(), len(e.Case.Steps), writeup.Version(e)
	f.Limits, f.Fixed = Limits{e.Server.HangTimeout.Seconds(), e.Server.MemoryLimit, e.Server.Harness}, false
	return f.save()
}

func (f *Finding) save() error {
	if f.Stacks == nil {
		f.Stacks = []string{}
	}
	stored := *f
	stored.Path, stored.Place = "", storedPlace(f.Path, f.Place)
	return findingFormat.Write(filepath.Join(f.Path, outdir.FindingFile), stored)
}

var notInFolderName = regexp.MustCompile(`[^a-z0-9]+`)

// folderName is the title, made unique by the signature.
func folderName(f executor.Failure) string {
	slug := notInFolderName.ReplaceAllString(strings.ToLower(f.Title), "-")
	sum := sha256.Sum256([]byte(f.Signature))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", strings.Trim(slug[:min(len(slug), 70)], "-"), sum[:3]), "-")
}
