package seedgen

import (
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

// sync follows an opening, change, save or closing.
func (c *converter) sync(u workspace.Update, m frame.Message) {
	name := u.Document.Path
	if u.Action == workspace.Opened {
		c.open(u.Document)
		return
	}
	if _, open := c.now.Open[name]; !open {
		return
	}
	if u.Action == workspace.Changed || len(u.Edits) > 0 {
		full := u.Action == workspace.Saved || sendsFullText(m.Params)
		c.version[name] = c.add(testcase.Step{Op: testcase.OpEdit, Path: name, Edits: u.Edits, Full: full}, name)
	}
	switch u.Action {
	case workspace.Saved:
		// An editor writes the file and then says so, and a save step does both.
		last := len(c.steps) - 1
		if last >= 0 && c.steps[last].Op == testcase.OpDisk && c.steps[last].Path == name {
			c.steps = c.steps[:last]
		}
		c.add(testcase.Step{Op: testcase.OpSave, Path: name}, name)
	case workspace.Closed:
		c.add(testcase.Step{Op: testcase.OpClose, Path: name}, name)
	}
}

func sendsFullText(params []byte) bool {
	type change struct{ Range *struct{} }
	var p struct{ ContentChanges []change }
	_ = json.Unmarshal(params, &p) // The tracker has accepted these.
	return slices.ContainsFunc(p.ContentChanges, func(c change) bool { return c.Range == nil })
}

// open first makes the disk hold the editor's text, which is what a step opens.
func (c *converter) open(doc *workspace.Document) {
	if !c.claim(doc.Path) {
		return
	}
	if _, open := c.now.Open[doc.Path]; open {
		c.add(testcase.Step{Op: testcase.OpClose, Path: doc.Path}, doc.Path)
	}
	if c.touched[doc.Path] {
		c.write(doc.Path, doc.Text)
	} else {
		c.before.Disk[doc.Path], c.now.Disk[doc.Path] = doc.Text, doc.Text
	}
	c.version[doc.Path] = c.add(testcase.Step{Op: testcase.OpOpen, Path: doc.Path, Language: doc.Language}, doc.Path)
}

func (c *converter) fromDisk(e recorder.Event) {
	if e.Kind == recorder.Remove {
		if _, exists := c.now.Disk[e.Path]; exists {
			c.add(testcase.Step{Op: testcase.OpDisk, Path: e.Path, Delete: true}, e.Path)
		}
		return
	}
	if strings.Contains(e.Text, "\x00") || !c.claim(e.Path) {
		return
	}
	content := strings.ToValidUTF8(e.Text, "\ufffd")
	if c.version[e.Path] == 0 {
		content = c.root.text(content)
	}
	if e.Kind == recorder.Change {
		c.write(e.Path, content)
	} else if !c.touched[e.Path] {
		c.before.Disk[e.Path], c.now.Disk[e.Path] = content, content
	}
}

func (c *converter) write(name, content string) {
	if old, exists := c.now.Disk[name]; !exists || old != content {
		c.add(testcase.Step{Op: testcase.OpDisk, Path: name, Text: content}, name)
	}
}

// claim reports whether a case can have a file called name, given the files
// claimed before: no path in a case is both a file and a folder.
func (c *converter) claim(name string) bool {
	if folder, known := c.isFolder[name]; known {
		return !folder
	}
	if !isLocal(name) {
		return false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if folder, known := c.isFolder[dir]; known && !folder {
			return false
		}
		c.isFolder[dir] = true
	}
	c.isFolder[name] = false
	return true
}

func isLocal(name string) bool {
	return fs.ValidPath(name) && filepath.IsLocal(name) && !strings.Contains(name, "\x00")
}
