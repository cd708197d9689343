package hub

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/testcase"
)

// NeedsDisarming reports whether a server has no preset. A preset knows which
// settings can name a program, and the executor removes those from every case.
func NeedsDisarming(command []string) bool { return preset.For(command).Name() == "" }

// Disarm removes all settings from a case from a hub, wherever they can be. It keeps
// a profile that is one of the user's own.
func Disarm(c *testcase.Case, own []testcase.Profile) {
	if !slices.ContainsFunc(own, func(p testcase.Profile) bool {
		return sameJSON(p.Initialize, c.Profile.Initialize) && sameJSON(p.Settings, c.Profile.Settings)
	}) {
		params := profile.Object(c.Profile.Initialize)
		c.Profile = testcase.Profile{}
		if params["capabilities"] != nil {
			c.Profile.Initialize, _ = json.Marshal(map[string]any{"capabilities": params["capabilities"], "clientInfo": params["clientInfo"]})
		}
	}
	c.Steps = slices.DeleteFunc(c.Steps, func(s testcase.Step) bool { return s.Op == testcase.OpRaw })
	for i, s := range c.Steps {
		// Emptied and not removed, as later steps may refer to them.
		if s.Method == "initialize" || s.Method == "workspace/didChangeConfiguration" {
			c.Steps[i].Params = map[string]any{"settings": map[string]any{}}
		}
	}
}

func sameJSON(a, b []byte) bool {
	x, _ := json.Marshal(profile.Object(a))
	y, _ := json.Marshal(profile.Object(b))
	return bytes.Equal(x, y)
}
