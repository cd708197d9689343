package recorder

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/lspproxy/lspproxy/internal/control"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder/internal/gate"
	"github.com/lspproxy/lspproxy/recorder/internal/tree"
)

const didOpen = "textDocument/didOpen"

// observe learns from a message what decides whether it is stored.
func (e *encoder) observe(m gate.Message) {
	if !m.FromClient {
		if e.initializeID != nil && m.IsResponse() && bytes.Equal(m.ID, e.initializeID) {
			var result struct{ ServerInfo struct{ Name string } }
			_ = json.Unmarshal(m.Result, &result) // The name is optional.
			e.recorder.report(func(s *control.Relay) { s.Server = cmp.Or(result.ServerInfo.Name, s.Server) })
			e.initializeID = nil
		}
		return
	}
	switch m.Method {
	case "shutdown", "exit":
		e.serving = false
	case "initialize":
		e.serving, e.initializeID = true, m.ID
		e.meetEditor(m.Params)
		e.admit(workspace.Root(m.Params))
		e.addFolders(m.Params)
	case "workspace/didChangeWorkspaceFolders":
		e.addFolders(m.Params)
	case didOpen:
		if !e.admitted {
			e.admit(workspace.RootOf(documentURI(m)))
		}
	}
}

func documentURI(m gate.Message) string {
	var p struct{ TextDocument struct{ URI string } }
	_ = json.Unmarshal(m.Params, &p) // Without a URI it is in no folder.
	return p.TextDocument.URI
}

func (e *encoder) addFolders(params []byte) {
	type folders []struct{ URI string }
	var p struct {
		WorkspaceFolders folders
		Event            struct{ Added folders }
	}
	_ = json.Unmarshal(params, &p) // Each message has one of the two.
	for _, folder := range append(p.WorkspaceFolders, p.Event.Added...) {
		if dir, ok := workspace.FilePath(folder.URI); ok {
			e.policy.AddRoot(filepath.FromSlash(dir))
		}
	}
}

// admit discards the session if the first project that it meets has opted out.
func (e *encoder) admit(root string) {
	if e.admitted || root == "" {
		return
	}
	r, dir := e.recorder, filepath.FromSlash(root)
	e.admitted = true
	e.policy.AddRoot(dir)
	r.report(func(s *control.Relay) { s.Root = dir })
	switch skip, _, err := e.policy.Limits(dir); {
	case err != nil:
		r.out.remove()
		r.halt(err.Error())
	case skip:
		r.out.remove()
		r.halt("the project has opted out of recording")
	}
}

// store writes a message that has passed the gate, and copies the files that it needs.
func (e *encoder) store(m gate.Message) {
	e.noteMasking()
	if !m.FromClient {
		e.writeMessage(Server, m.Body)
		return
	}
	e.writeMessage(Client, m.Body)
	switch e.spoken = true; m.Method {
	case "initialize":
		e.enter(workspace.Root(m.Params), true)
	case didOpen:
		uri := documentURI(m)
		e.enter(workspace.RootOf(uri), false)
		if rel, inside := workspace.Relative(e.root, uri); inside && e.snapshot != nil {
			e.snapshot.opened(rel)
		}
	}
}

// noteMasking tells the reader, once, why strings and logs are missing.
func (e *encoder) noteMasking() {
	if !e.masking && !e.gate.Paused() && e.gate.Strict() {
		e.masking = true
		e.write(Event{Kind: Mask, Text: "some files are excluded: from here on, logs are left out and the server's strings are masked"})
	}
}

// enter takes the first root that there is. One that the editor did not name is
// only where a file happens to be, so its subfolders are left alone.
func (e *encoder) enter(root string, named bool) {
	if e.root != "" || root == "" {
		return
	}
	e.root = root
	dir := filepath.FromSlash(root)
	switch skip, budget, _ := e.policy.Limits(dir); {
	case skip:
	case budget > 0:
		if target, err := filepath.EvalSymlinks(dir); err == nil && target != dir {
			e.write(Event{Kind: Alias, Text: filepath.ToSlash(target)})
		}
		e.flush()
		e.snapshot = startSnapshot(e.recorder, dir, named, budget, e.policy)
	case named: // Nothing is copied, but the server can still quote a nested project that has opted out.
		go e.recorder.guard(func() { tree.New(dir, e.recorder.options.Dir, e.policy).Survey(maxListed) })
	}
}
