// Package preset holds what is particular to each known server, as data. A
// server without a preset gets the zero value, and works too.
package preset

// A Preset adapts the executor to one server.
type Preset struct {
	// Command starts the server. Its first word, with or without a suffix such as
	// "-19", is the program that the preset applies to. The rest make it speak LSP.
	Command []string
	// Aliases are the program's other names, and the ends of its scripts' paths.
	Aliases []string
	// Lookalikes are other programs whose names start with this one's.
	Lookalikes []string
	// Languages are the ids of the languages that it serves, main one first.
	Languages []string
	// Needs is a program without which the server runs, but analyses nothing.
	Needs string
	// Flags are added unless the user gave them.
	Flags []string
	// DropFlags take a value, and would make the server write or connect outside
	// the fence.
	DropFlags []string
	// Home holds files for the server's scratch home folder.
	Home map[string]string
	// Workspace holds files that the server starts with, unless the case has its own.
	Workspace map[string]string
	// Env is added to the server's environment.
	Env map[string]string

	// Capabilities, Options and Settings are JSON objects, merged over a profile's
	// capabilities, initializationOptions and settings.
	Capabilities, Options, Settings string
	// Section is the part of the settings that the server reads from its
	// initializationOptions.
	Section string
	// PushSettings is for servers that never ask for their settings.
	PushSettings bool

	// UnsafeKeys can name a program to run. They are removed from a case's options
	// and settings, at any depth.
	UnsafeKeys []string
	// Harmless is a regular expression for what may stay under such a key: the
	// items of a list, or the members of an object written as NAME=VALUE.
	Harmless string
	// UnsafeFiles are files and folders that the server would run, or that can name
	// a program. They never reach the disk, in any folder of the workspace.
	UnsafeFiles []string
	// Commands may be sent with workspace/executeCommand: they only compute edits
	// or read the workspace.
	Commands []string

	// Skipped maps methods that would give false findings to the reason.
	Skipped map[string]string

	// Barrier is a request on a document that is answered only after parsing it.
	Barrier string
	// BarrierParams is a JSON object in which [Document] stands for the document's
	// URI. Empty means just a textDocument.
	BarrierParams string
	// ReadBarrier turns the result of a barrier that is not in the protocol into a
	// list of diagnostics, or nil.
	ReadBarrier func(result []byte) []byte
	// AwaitDiagnostics is for servers that go on analysing after the barrier, and
	// always publish diagnostics when they are done.
	AwaitDiagnostics bool
	// Indexed is a notification, with a uri, that follows every change once the
	// server can answer from the new text.
	Indexed string
	// Status is a notification whose member Idle says whether the workspace is loaded.
	Status, Idle string
	// Pace says which changes are awaited before the next step.
	Pace Pace

	// Extensions maps the server's own methods to the protocol's type that fits
	// their parameters.
	Extensions map[string]string
	// Variants are configurations that turn on more of the server.
	Variants []Variant
}

// Document stands for a document's URI in BarrierParams.
const Document = "{{document}}"

// A Pace is for servers that answer at once from whatever they know so far.
type Pace int

// The paces.
const (
	Free        Pace = iota // the server makes requests wait by itself
	FirstChange             // it does so once it has loaded the workspace
	EveryChange
)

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

// Names lists the programs that have a preset.
func Names() (names []string) {
	for _, p := range presets() {
		names = append(names, p.Name())
	}
	return names
}

func presets() []Preset {
	return []Preset{
		clangd(), ccls(), gopls(), rustAnalyzer(), pyright(), pylsp(), ruff(), typescript(), lua(), taplo(),
		sorbet("sorbet"), sorbet("srb", "tc"), verible(), solc(),
	}
}
