package doctor

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/setup"
	"github.com/lspproxy/lspproxy/internal/shim"
	"github.com/lspproxy/lspproxy/recorder"
)

// An Editor is how one of the user's editors stands.
type Editor struct {
	// Says tells whether it goes through lspproxy, and when it last recorded.
	Check
	// Files are the parts of its configuration that go through lspproxy.
	Files        []string   `json:"files"`
	LastRecorded *time.Time `json:"lastRecorded"`
	// Problems each end with the next step.
	Problems []string `json:"problems"`
}

// Editors checks each editor that is installed or has been configured.
func Editors(sessions string) []Editor {
	list, latest := []Editor{}, map[string]map[string]time.Time{}
	for _, s := range setup.Inspect() {
		e := Editor{Check: Check{Name: s.Name}, Files: append([]string{}, s.Files...), Problems: append([]string{}, s.Problems...)}
		for i, dir := range append([]string{sessions}, s.Sessions...) {
			if latest[dir] == nil {
				latest[dir] = lastRecorded(dir)
			}
			for client, at := range latest[dir] {
				// A session without a name proves nothing about an editor that is not set up.
				if s.Calls(client) && (client != "" || len(s.Files) > 0) && (e.LastRecorded == nil || at.After(*e.LastRecorded)) {
					e.LastRecorded = &at
				}
			}
			if check := writable(dir); i > 0 && !check.OK {
				e.Problems = append(e.Problems, check.Says)
			}
		}
		e.sumUp(s)
		list = append(list, e)
	}
	return list
}

func (e *Editor) sumUp(s setup.State) {
	e.OK, e.Says = len(e.Files) > 0 && len(e.Problems) == 0, "goes through lspproxy in "+strings.Join(e.Files, ", ")
	if len(e.Files) == 0 && len(e.Problems) > 0 {
		e.Says = "not known to go through lspproxy"
	} else if len(e.Files) == 0 {
		e.Says = "its configuration does not mention lspproxy or a shim"
		e.Problems = append(e.Problems, "to record "+s.Title+", run lspproxy setup "+s.Name)
	}
	switch {
	case e.LastRecorded != nil:
		e.Says += "; last recorded " + e.LastRecorded.Local().Format("2006-01-02 15:04")
	case e.OK:
		e.Says += "; nothing recorded yet: restart it and open a source file"
	}
	for _, dir := range s.Sessions {
		e.Says += "; records into " + dir
	}
}

// lastRecorded returns the start of the newest session in dir from each client.
func lastRecorded(dir string) map[string]time.Time {
	latest := map[string]time.Time{}
	files, _ := recorder.Find(dir) // The folder comes with the first session.
	for _, file := range files {
		in, err := recorder.Open(file)
		if err != nil {
			continue
		}
		if client, ok := clientName(in); ok && in.Header.Started.After(latest[client]) {
			latest[client] = in.Header.Started
		}
		in.Close()
	}
	return latest
}

// clientName reads no further than the editor's first message.
func clientName(in *recorder.Reader) (name string, ok bool) {
	for e := range in.Events() {
		if e.Kind == recorder.Client {
			var params struct{ ClientInfo struct{ Name string } }
			m, err := frame.Scan(e.Message)
			ok = err == nil && m.Method == "initialize" && json.Unmarshal(m.Params, &params) == nil
			return params.ClientInfo.Name, ok
		}
	}
	return "", false
}

// Shims checks the shims that come first on PATH for a known server. They record
// any editor that shares this PATH.
func Shims() (checks []Check) {
	for _, name := range preset.Names() {
		path, err := exec.LookPath(name)
		if err != nil || !shim.Is(path) {
			continue
		}
		check := Check{"shim", true, fmt.Sprintf("%s is recorded through %s, in any editor with this PATH", name, filepath.Dir(path))}
		if _, err := setup.CheckShim(path); err != nil {
			check = Check{"shim", false, err.Error()}
		}
		checks = append(checks, check)
	}
	return checks
}
