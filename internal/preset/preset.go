// Package preset holds what is particular to each known server, as data. A
// server without a preset gets the zero value, and works too.
package preset

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Preset adapts the executor to one server.
type Preset struct {
	// Command starts the server. Its first word, with or without a version
	// suffix such as "-19", is the program that the preset applies to.
	Command []string
	// Languages are the ids of the languages that it serves, main one first.
	Languages []string
	// Flags are added unless the user gave them.
	Flags []string
	// DropFlags would make the server write or connect outside the fence.
	DropFlags []string
	// Home holds files for the server's scratch home folder.
	Home map[string]string
	// Options and Settings are JSON objects, merged over a profile's
	// initializationOptions and settings.
	Options, Settings string
	// Barrier is a request on a document that is answered only after parsing it.
	Barrier string
	// AwaitDiagnostics is for servers that go on analysing after the barrier, and
	// always publish diagnostics, with the version, when they are done.
	AwaitDiagnostics bool
	// Commands may be sent with workspace/executeCommand: they only compute edits
	// or read the workspace.
	Commands []string
	// Extensions maps the server's own methods to the protocol's type that fits
	// their parameters.
	Extensions map[string]string
	// Variants are configurations that turn on more of the server.
	Variants []Variant
}

// A Variant is a configuration that a user might choose.
type Variant struct {
	Files    map[string]string
	Settings string
}

// Name returns the name of the server's program, or "" for the zero preset.
func (p Preset) Name() string {
	if len(p.Command) == 0 {
		return ""
	}
	return p.Command[0]
}

// ProgramName returns the base name of a command's program, whichever system's
// path it is.
func ProgramName(command []string) string {
	if len(command) == 0 {
		return ""
	}
	base := filepath.Base(strings.ReplaceAll(command[0], `\`, "/"))
	return strings.TrimSuffix(strings.TrimSuffix(base, ".exe"), ".cmd")
}

// For returns the preset for the server that command starts.
func For(command []string) Preset {
	program := ProgramName(command)
	for _, p := range presets() {
		if rest, ok := strings.CutPrefix(program, p.Name()); ok && (rest == "" || strings.ContainsAny(rest[:1], "-_.@")) {
			return p
		}
	}
	return Preset{}
}

// Adapt returns command with the preset's flags added and dropped.
func (p Preset) Adapt(command []string) []string {
	out := []string{command[0]}
	for _, flag := range p.Flags {
		if !slices.ContainsFunc(command[1:], func(arg string) bool { return flagName(arg) == flagName(flag) }) {
			out = append(out, flag)
		}
	}
	for i := 1; i < len(command); i++ {
		arg := command[i]
		switch {
		case !slices.Contains(p.DropFlags, flagName(arg)):
			out = append(out, arg)
		case !strings.Contains(arg, "="):
			i++ // Its value is the next word.
		}
	}
	return out
}

func flagName(arg string) string {
	if !strings.HasPrefix(arg, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}
