package testcase

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A State is the workspace between two steps.
type State struct {
	Disk map[string]string
	Open map[string]Document
}

// A Document is an open file.
type Document struct {
	Language string
	Text     string
}

// StateAt returns the workspace after the first n steps of a valid case.
func (c *Case) StateAt(n int) *State {
	s := &State{Disk: make(map[string]string, len(c.Files)), Open: map[string]Document{}}
	for _, f := range c.Files {
		s.Disk[f.Path] = f.Text
	}
	for i := range n {
		_ = s.Apply(&c.Steps[i]) // Validate reports these.
	}
	return s
}

// Text returns the text that places in path refer to: the open document's, else
// the file's.
func (s *State) Text(path string) (string, bool) {
	if doc, ok := s.Open[path]; ok {
		return doc.Text, true
	}
	t, ok := s.Disk[path]
	return t, ok
}

// Apply takes a step. If the step is impossible, s is unchanged.
func (s *State) Apply(step *Step) error {
	doc, open := s.Open[step.Path]
	if !open && (step.Op == OpEdit || step.Op == OpSave || step.Op == OpClose) {
		return fmt.Errorf("%q is not open", step.Path)
	}
	switch step.Op {
	case OpOpen:
		t, exists := s.Disk[step.Path]
		if !exists {
			return fmt.Errorf("there is no file %q", step.Path)
		}
		if open {
			return fmt.Errorf("%q is already open", step.Path)
		}
		s.Open[step.Path] = Document{Language: step.Language, Text: t}
	case OpEdit:
		for _, e := range step.Edits {
			if !e.Fits(doc.Text) {
				return fmt.Errorf("the edit of bytes %d to %d does not fit the %d bytes of %q", e.Start, e.End, len(doc.Text), step.Path)
			}
			doc.Text = e.Apply(doc.Text)
		}
		s.Open[step.Path] = doc
	case OpSave:
		s.Disk[step.Path] = doc.Text
	case OpClose:
		delete(s.Open, step.Path)
	case OpDisk:
		if step.Delete {
			delete(s.Disk, step.Path)
		} else {
			s.Disk[step.Path] = step.Text
		}
	case OpRequest, OpNotify, OpCancel, OpRaw:
	default:
		return errors.New("unknown op")
	}
	return nil
}

// Fold returns a case that starts where the first n steps of c end: their edits
// are in its files, and its only steps open the documents that were open.
func (c *Case) Fold(n int) *Case {
	s := c.StateAt(n)
	d := &Case{Origin: c.Origin, Profile: c.Profile}
	for _, path := range slices.Sorted(maps.Keys(s.Open)) {
		s.Disk[path] = s.Open[path].Text
		d.Steps = append(d.Steps, Step{Op: OpOpen, Path: path, Language: s.Open[path].Language})
	}
	for path, t := range s.Disk {
		d.Files = append(d.Files, File{Path: path, Text: t})
	}
	slices.SortFunc(d.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	if n == len(c.Steps) {
		d.Observed = slices.Clone(c.Observed)
	}
	return d
}
