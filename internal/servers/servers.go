// Package servers decides which server runs a set of cases.
//
// A case's recorded command is data from anywhere. It is run only if this user's
// relay has run the same words; otherwise a built-in preset stands in for it.
package servers

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/shim"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/trust"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Choice is a server, and the cases that are for it.
type Choice struct {
	// Command is ready for executor.Options.
	Command []string
	// Origin is what new cases should record, so that they find the same server.
	Origin testcase.Origin
	// Suits reports whether a case is for this server.
	Suits func(*testcase.Case) bool
}

// Choose returns the server that the user gave, or else the one that the cases
// were recorded with.
func Choose(given []string, cases []*testcase.Case, log *slog.Logger) (Choice, error) {
	origins := map[string][]testcase.Origin{}
	for _, c := range cases {
		if name := Name(c.Origin.Command); name != "" {
			origins[name] = append(origins[name], c.Origin)
		}
	}
	names := slices.Sorted(maps.Keys(origins))
	switch {
	case len(given) > 0:
		return selecting(Choice{Command: anchor(given), Origin: testcase.Origin{Command: given}}, cases, names)
	case len(names) == 0:
		return Choice{}, errors.New("nothing says which server to run: name it after --, as in `-- clangd`")
	case len(names) > 1:
		return Choice{}, fmt.Errorf("the inputs come from several servers (%s): choose one with -- SERVER", quoted(names))
	}
	choice, err := recorded(origins[names[0]])
	if err != nil {
		return Choice{}, err
	}
	// Another build would give other results, and might seem to have fixed a bug.
	if was, is := choice.Origin.Command[0], choice.Command[0]; log != nil && filepath.Base(was) != was && !sameProgram(was, is) {
		log.Warn(fmt.Sprintf("running the %s on PATH, and not the recorded %q: to run that, name it after --", is, was))
	}
	return selecting(choice, cases, names)
}

func sameProgram(a, b string) bool {
	var files [2]os.FileInfo
	for i, name := range []string{a, b} {
		path, _ := shim.LookPath(name)
		files[i], _ = os.Stat(path) // A missing one is like no other.
	}
	return a == b || os.SameFile(files[0], files[1])
}

// Name is the same for every version and location of a server.
func Name(command []string) string {
	return cmp.Or(preset.For(command).Name(), preset.ProgramName(command))
}

func quoted(names []string) string { return strings.Trim(fmt.Sprintf("%q", names), "[]") }

// versionSuffix matches how distributions name releases that are installed side by side.
var versionSuffix = regexp.MustCompile(`-\d+$`)

func recorded(origins []testcase.Origin) (Choice, error) {
	for _, origin := range slices.Backward(origins) {
		if command, ok := trust.Known(origin.Command); ok {
			return Choice{Command: relocate(command, origin.Root), Origin: origin}, nil
		}
	}
	origin := origins[len(origins)-1]
	command := slices.Clone(preset.For(origin.Command).Command)
	if command == nil {
		return Choice{}, fmt.Errorf("the recorded command %q was never run by your relay, and has no preset: if you trust it, give it after --",
			strings.Join(origin.Command, " "))
	}
	versioned := command[0] + versionSuffix.FindString(preset.ProgramName(origin.Command))
	if _, err := exec.LookPath(versioned); err == nil {
		command[0] = versioned
	}
	return Choice{Command: command, Origin: origin}, nil
}

// anchor makes the path of an interpreter's script absolute. The server starts in
// the scratch workspace, where the same name would be a file of the case.
func anchor(command []string) []string {
	i := preset.Program(command)
	if i == 0 || command[i-1] == "-m" {
		return command
	}
	script, err := filepath.Abs(command[i])
	if err != nil || strings.Contains(command[i], testcase.Root) {
		return command
	}
	return slices.Concat(command[:i], []string{script}, command[i+1:])
}

// relocate points a flag such as --compile-commands-dir=ROOT/build, in one word or
// two, at the scratch workspace. The program and its scripts stay where they are.
func relocate(command []string, root string) []string {
	if len(root) <= 1 {
		return command
	}
	for i, arg := range command[1:] {
		if flag, rest, ok := strings.Cut(arg, "="+root); ok && (rest == "" || rest[0] == '/') {
			command[i+1] = flag + "=" + testcase.Root + rest
		} else if rest, ok := strings.CutPrefix(arg, root); ok && (rest == "" || rest[0] == '/') && strings.HasSuffix(command[i], "dir") {
			command[i+1] = testcase.Root + rest
		}
	}
	return command
}

// selecting sets Suits to the cases in the server's languages. Those are its
// preset's, else those that it was recorded with, else the only one there is.
func selecting(choice Choice, cases []*testcase.Case, names []string) (Choice, error) {
	server := Name(choice.Command)
	languages := preset.For(choice.Command).Languages
	for _, c := range cases {
		if Name(c.Origin.Command) == server {
			languages = append(languages, Languages(c)...)
		}
	}
	if len(languages) == 0 && len(names) > 1 && !shareLanguage(cases) {
		return Choice{}, fmt.Errorf("the inputs come from several servers (%s), and the languages of %q are unknown: name only its inputs", quoted(names), server)
	}
	slices.Sort(languages)
	languages = slices.Compact(languages)
	choice.Suits = func(c *testcase.Case) bool {
		own := Languages(c)
		return len(languages) == 0 || len(own) == 0 && len(names) <= 1 || Name(c.Origin.Command) == server ||
			slices.ContainsFunc(own, func(id string) bool { return slices.Contains(languages, id) })
	}
	if len(cases) > 0 && !slices.ContainsFunc(cases, choice.Suits) {
		return Choice{}, fmt.Errorf("no input is in a language of %s (%s): choose another server after --", server, strings.Join(languages, ", "))
	}
	return choice, nil
}

func shareLanguage(cases []*testcase.Case) bool {
	counts := map[string]int{}
	for _, c := range cases {
		for _, id := range Languages(c) {
			if counts[id]++; counts[id] == len(cases) {
				return true
			}
		}
	}
	return false
}

// Languages returns the ids of the languages that a case opens, each once.
func Languages(c *testcase.Case) []string {
	var ids []string
	for _, step := range c.Steps {
		if step.Op != testcase.OpOpen {
			continue
		}
		id := step.Language
		if lang := syntax.ByID(id); lang != nil {
			id = lang.ID
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
