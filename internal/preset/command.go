package preset

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var interpreter = regexp.MustCompile(`^(node|nodejs|python[\d.]*)$`)

// valued lists the interpreters' flags whose value can be the next word.
var valued = []string{"-r", "--require", "--import", "--loader", "-W", "-X"}

// Program returns the index of the word that names the server: the first one, or
// the script or module that Node or Python is told to run.
func Program(command []string) int {
	if len(command) == 0 || !interpreter.MatchString(baseName(command[0])) {
		return 0
	}
	for i := 1; i < len(command); i++ {
		switch word := command[i]; {
		case word == "-c" || word == "-e":
			return 0
		case slices.Contains(valued, word):
			i++
		case !strings.HasPrefix(word, "-"):
			return i
		}
	}
	return 0
}

// ProgramName returns the base name of a command's program or script, whichever
// system's path it is.
func ProgramName(command []string) string {
	if len(command) == 0 {
		return ""
	}
	return baseName(command[Program(command)])
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func baseName(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(slashed(name)), ".exe"), ".cmd")
}

// For returns the preset for the server that command starts.
func For(command []string) Preset {
	if len(command) == 0 {
		return Preset{}
	}
	program := command[Program(command)]
	for _, p := range presets() {
		if p.appliesTo(program) {
			return p
		}
	}
	return Preset{}
}

func (p Preset) appliesTo(program string) bool {
	name := baseName(program)
	if rest, ok := strings.CutPrefix(name, p.Name()); ok && (rest == "" || strings.ContainsAny(rest[:1], "-_.@")) {
		return !slices.Contains(p.Lookalikes, name)
	}
	return slices.ContainsFunc(p.Aliases, func(alias string) bool {
		return name == alias || strings.HasSuffix("/"+slashed(program), "/"+alias)
	})
}

// Adapt returns command with the preset's words and flags added and dropped.
func (p Preset) Adapt(command []string) []string {
	n := Program(command) + 1
	program, args := command[:n], p.drop(command[n:])
	if len(p.Command) <= 1 {
		return slices.Concat(program, missing(p.Flags, args), args)
	}
	// A sub-command comes before the flags that belong to it.
	mode := missing(p.Command[1:], args)
	if slices.Contains(mode, p.Command[1]) {
		return slices.Concat(program, mode, args, missing(p.Flags, args))
	}
	return slices.Concat(program, args, mode, missing(p.Flags, args))
}

func (p Preset) drop(args []string) (kept []string) {
	for i := 0; i < len(args); i++ {
		switch {
		case !slices.Contains(p.DropFlags, flagName(args[i])):
			kept = append(kept, args[i])
		case !strings.Contains(args[i], "="):
			i++ // Its value is the next word.
		}
	}
	return kept
}

// missing returns the words that args lacks. A flag with another value is there.
func missing(words, args []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			return arg == word || flagName(word) != "" && flagName(arg) == flagName(word)
		})
	})
}

func flagName(arg string) string {
	if !strings.HasPrefix(arg, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}
