package seedgen

import (
	"encoding/json"
	"strings"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/testcase"
)

// perProcess are the members of initialize that describe one run, not the editor.
var perProcess = []string{"processId", "rootPath", "rootUri", "workspaceFolders", "trace", "workDoneToken"}

// An editor collects what an editor says about itself.
type editor struct {
	initialize, settings map[string]any
	// sections holds what each unanswered workspace/configuration asked for.
	sections map[string][]struct{ Section string }

	// cached is shared by episodes until the editor says more, or the root changes.
	cached     *testcase.Profile
	cachedRoot string
}

// asked takes a message from the server.
func (e *editor) asked(m frame.Message) {
	if m.Method != "workspace/configuration" {
		return
	}
	var p struct{ Items []struct{ Section string } }
	_ = json.Unmarshal(m.Params, &p) // A member of the wrong type leaves the others usable.
	if e.sections == nil {
		e.sections = map[string][]struct{ Section string }{}
	}
	e.sections[string(m.ID)] = p.Items
}

// said takes a message from the editor.
func (e *editor) said(m frame.Message) {
	switch items := e.sections[string(m.ID)]; {
	case m.Method == "initialize":
		e.initialize, _ = reply.Decode(m.Params).(map[string]any)
		for _, name := range perProcess {
			delete(e.initialize, name)
		}
		e.cached = nil
	case m.Method == "workspace/didChangeConfiguration":
		params, _ := reply.Decode(m.Params).(map[string]any)
		e.set("", params["settings"])
	case m.IsResponse() && items != nil:
		delete(e.sections, string(m.ID))
		answers, _ := reply.Decode(m.Result).([]any)
		for i := range min(len(items), len(answers)) {
			e.set(items[i].Section, answers[i])
		}
	}
}

// set merges the value of a dotted section into the settings.
func (e *editor) set(section string, value any) {
	if value == nil {
		return
	}
	names := strings.FieldsFunc(section, func(r rune) bool { return r == '.' })
	for i := len(names) - 1; i >= 0; i-- {
		value = map[string]any{names[i]: value}
	}
	if object, ok := value.(map[string]any); ok {
		e.settings, e.cached = merge(e.settings, object), nil
	}
}

func merge(into, from map[string]any) map[string]any {
	if into == nil {
		return from
	}
	for key, value := range from {
		if object, ok := value.(map[string]any); ok {
			old, _ := into[key].(map[string]any)
			value = merge(old, object)
		}
		into[key] = value
	}
	return into
}

func (e *editor) profile(root relocator) testcase.Profile {
	encode := func(object map[string]any) json.RawMessage {
		if len(object) == 0 {
			return nil
		}
		data, _ := json.Marshal(root.value(object, 0)) // It was decoded from JSON.
		return data
	}
	if e.cached == nil || e.cachedRoot != root.root {
		e.cached = &testcase.Profile{Initialize: encode(e.initialize), Settings: encode(e.settings)}
		e.cachedRoot = root.root
	}
	return *e.cached
}
