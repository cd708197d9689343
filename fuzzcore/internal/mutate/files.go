package mutate

import (
	"path"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

// sibling picks another source file, mostly one that the document mentions.
func (d *draft) sibling() (string, bool) {
	files := d.Case.Files
	i := choose.Weighted(d.r, len(files), func(i int) float64 {
		name := files[i].Path
		known := syntax.ByPath(name) != nil || path.Ext(name) == path.Ext(d.path)
		switch {
		case name == d.path || !known || workspace.IsProjectFile(name) || strings.Contains(files[i].Text, testcase.Root):
			return 0
		case strings.Contains(d.text, path.Base(name)), path.Dir(name) != "." && strings.Contains(d.text, path.Dir(name)):
			return 10
		case path.Dir(name) == path.Dir(d.path):
			return 3
		}
		return 0.1
	})
	if i < 0 {
		return "", false
	}
	return files[i].Path, true
}

// otherFile changes a header or a sibling, and mostly goes back to the document
// that uses it. Otherwise the mutants of this one will work on the sibling.
func otherFile(d *draft) bool {
	home := d.path
	other, ok := d.sibling()
	if !ok {
		return false
	}
	d.turnTo(other)
	e, ok := d.propose()
	if !ok {
		return false
	}
	d.edit(e)
	if d.chance(0.4) {
		return d.finish()
	}
	d.ask(requestsPerChange / 3)
	if d.chance(0.7) {
		d.do(testcase.OpSave)
		d.fileEvent(other, protocol.FileChangeTypeChanged)
	}
	d.turnTo(home)
	if d.chance(0.5) {
		d.reopen() // Some servers notice another file's change no sooner.
	}
	return paste(d)
}

func (d *draft) reopen() {
	d.do(testcase.OpClose)
	d.turnTo(d.path)
}

func saveAndReopen(d *draft) bool {
	e, ok := d.propose()
	if !ok {
		return false
	}
	d.edit(e)
	if d.chance(0.7) {
		d.askAt("textDocument/willSave", 0)
		d.askAt("textDocument/willSaveWaitUntil", 0)
		d.do(testcase.OpSave)
	}
	if d.chance(0.6) {
		d.reopen()
	}
	return d.finish()
}

func (d *draft) fileEvent(name string, kind protocol.FileChangeType) {
	d.notify(protocol.MethodWorkspaceDidChangeWatchedFiles,
		map[string]any{"changes": []any{map[string]any{"uri": testcase.URI(name), "type": int(kind)}}})
}

// announce wraps a change on disk in the request before it and the notification after.
func (d *draft) announce(verb string, file map[string]any, change func()) {
	params := map[string]any{"files": []any{file}}
	d.Case.Append(testcase.Step{Op: testcase.OpRequest, Method: "workspace/will" + verb + "Files", Params: params})
	change()
	d.notify("workspace/did"+verb+"Files", params)
}

func (d *draft) writeFile(name, content string) {
	d.Case.Append(testcase.Step{Op: testcase.OpDisk, Path: name, Text: content})
	d.fileEvent(name, protocol.FileChangeTypeCreated)
}

func (d *draft) removeFile(name string) {
	d.Case.Append(testcase.Step{Op: testcase.OpDisk, Path: name, Delete: true})
	d.fileEvent(name, protocol.FileChangeTypeDeleted)
}

// freshPath returns an unused path near the document, in its language.
func (d *draft) freshPath() (string, bool) {
	ext := path.Ext(d.path)
	stem := strings.TrimSuffix(path.Base(d.path), ext)
	if lang := d.source.Lang; lang != nil && d.chance(0.3) {
		ext = choose.One(d.r, lang.Extensions)
	}
	name := path.Join(path.Dir(d.path), choose.One(d.r, []string{stem, stem + "_test", "extra", "sub/" + stem, "ü b"})+ext)
	const longest = 120 // bytes, so that names do not grow for ever
	taken := slices.ContainsFunc(d.Case.Files, func(f testcase.File) bool {
		return f.Path == name || strings.HasPrefix(name, f.Path+"/") || strings.HasPrefix(f.Path, name+"/")
	})
	return name, !taken && len(name) <= longest
}

// fileOperation creates a copy of the document, renames it, or deletes another file.
func fileOperation(d *draft) bool {
	name, fresh := d.freshPath()
	other, hasSibling := d.sibling()
	switch operation := d.r.IntN(3); {
	case operation == 0 && fresh:
		content := choose.One(d.r, []string{d.text, d.text[:d.source.From], ""})
		d.announce("Create", map[string]any{"uri": testcase.URI(name)}, func() { d.writeFile(name, content) })
		d.turnTo(choose.One(d.r, []string{name, d.path}))
	case operation == 1 && fresh:
		d.announce("Rename", map[string]any{"oldUri": testcase.URI(d.path), "newUri": testcase.URI(name)}, func() {
			d.do(testcase.OpClose)
			d.writeFile(name, d.text)
			d.removeFile(d.path)
		})
		d.turnTo(name)
	case operation == 2 && hasSibling:
		d.announce("Delete", map[string]any{"uri": testcase.URI(other)}, func() { d.removeFile(other) })
	default:
		return false
	}
	return d.finish()
}
