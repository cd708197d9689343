package testcase

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/text"
)

// The limits leave room for a whole day's session as one case.
const (
	maxFiles = 20_000
	maxSteps = 1_000_000
	maxBytes = 256 << 20
)

// Validate reports the first thing that makes c impossible to run.
func (c *Case) Validate() error {
	if len(c.Files) > maxFiles || len(c.Steps) > maxSteps || c.Bytes() > maxBytes {
		return fmt.Errorf("the case is over the limit of %d files, %d steps or %d MiB of text", maxFiles, maxSteps, maxBytes>>20)
	}
	for _, part := range []json.RawMessage{c.Profile.Initialize, c.Profile.Settings} {
		if len(part) > 0 && (!json.Valid(part) || bytes.TrimSpace(part)[0] != '{') {
			return errors.New("the profile's initialize and settings must be JSON objects")
		}
	}
	v := validator{state: c.StateAt(0), labels: map[int]Op{}, isFolder: map[string]bool{}}
	if len(v.state.Disk) < len(c.Files) {
		return errors.New("two files have the same path")
	}
	for _, f := range c.Files {
		if err := v.file(f.Path, f.Text); err != nil {
			return err
		}
	}
	for i := range c.Steps {
		if err := v.step(&c.Steps[i]); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, c.Steps[i].Op, err)
		}
	}
	for _, o := range c.Observed {
		if len(o.Spans) == 0 {
			return errors.New("an observation has no span")
		}
		for _, s := range o.Spans {
			if t, ok := v.state.Text(s.Path); !ok || !s.Fits(t) {
				return fmt.Errorf("the observed bytes %d to %d are not in %q", s.Start, s.End, s.Path)
			}
		}
	}
	return nil
}

type validator struct {
	state    *State
	labels   map[int]Op
	isFolder map[string]bool
}

func checkPath(p string) error {
	if !fs.ValidPath(p) || !filepath.IsLocal(filepath.FromSlash(p)) || strings.ContainsRune(p, 0) {
		return fmt.Errorf("the path %q must be relative, clean and inside the workspace", p)
	}
	return nil
}

func (v *validator) file(p, content string) error {
	if err := checkPath(p); err != nil {
		return err
	}
	if !utf8.ValidString(content) {
		return fmt.Errorf("%q is not valid UTF-8", p)
	}
	clash := v.isFolder[p] || p == "."
	v.isFolder[p] = false
	for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
		folder, known := v.isFolder[dir]
		clash = clash || known && !folder
		v.isFolder[dir] = true
	}
	if clash {
		return fmt.Errorf("%q makes one path both a file and a folder", p)
	}
	return nil
}

func (v *validator) step(s *Step) error {
	switch {
	case (s.Op == OpRequest || s.Op == OpNotify) && s.Method == "":
		return errors.New("it has no method")
	case s.Op == OpCancel && v.labels[s.Target] != OpRequest:
		return fmt.Errorf("no earlier request has the id %d", s.Target)
	case s.ID < 0 || v.labels[s.ID] != "":
		return fmt.Errorf("the id %d is negative or taken", s.ID)
	case s.Op == OpDisk:
		if err := v.file(s.Path, s.Text); err != nil {
			return err
		}
	}
	var err error
	MapHoles(s.Params, func(hole any) any {
		if err == nil {
			err = v.hole(hole)
		}
		return hole
	})
	if err != nil {
		return err
	}
	if s.ID != 0 {
		v.labels[s.ID] = s.Op
	}
	return v.state.Apply(s)
}

func (v *validator) hole(hole any) error {
	switch h := hole.(type) {
	case URI:
		return checkPath(string(h))
	case Place:
		if t, ok := v.state.Text(h.Path); !ok || !text.IsBoundary(t, h.Offset) {
			return fmt.Errorf("no character of %q starts at byte %d", h.Path, h.Offset)
		}
		if !slices.Contains([]Fault{"", PastLine, PastEnd, InsideChar, Inverted}, h.Fault) {
			return fmt.Errorf("unknown fault %q", h.Fault)
		}
	case Ref:
		if op := v.labels[h.Step]; op != OpRequest && op != OpOpen && op != OpEdit {
			return fmt.Errorf("no earlier request, open or edit has the id %d", h.Step)
		}
		if h.Index < 0 {
			return fmt.Errorf("the reference's index %d is negative", h.Index)
		}
	}
	return nil
}
