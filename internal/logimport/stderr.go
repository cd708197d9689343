package logimport

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lspproxy/lspproxy/internal/stack"
)

const (
	// maxCrash holds the failing thread of any report, which comes first.
	maxCrash = 256 << 10
	// maxCompiled is how many files' compile commands are kept, and maxCommand the
	// length of one.
	maxCompiled, maxCommand = 200, 64 << 10
)

var commandWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)

// stderrFacts is what a server's stderr tells of how it was run and how it ended.
// The zero value is ready.
type stderrFacts struct {
	partial string
	crash   []byte
	// The rest is from clangd.
	argv     []string
	workDir  string
	compiled []compileCommand
	// building counts down the lines until a compile command, which runs in dir.
	building int
	dir      string
}

type compileCommand struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
}

func (f *stderrFacts) add(text string) {
	for piece := range strings.Lines(text) {
		if len(f.partial) < maxCommand {
			f.partial += piece[:min(len(piece), maxCommand)]
		}
		if strings.HasSuffix(piece, "\n") {
			f.line(strings.TrimRight(f.partial, "\r\n"))
			f.partial = ""
		}
	}
}

func (f *stderrFacts) line(line string) {
	if len(f.crash) < maxCrash && (f.crash != nil || crashStart.MatchString(head(line))) {
		f.crash = append(append(f.crash, line...), '\n')
	}
	line = strings.TrimSpace(line)
	if at := clangdStart.FindStringIndex(line[:min(len(line), len("I[00:00:00.000] "))]); at != nil {
		line = line[at[1]:]
	}
	label, value, _ := strings.Cut(line, ": ")
	f.building--
	switch {
	case label == "argv["+strconv.Itoa(len(f.argv))+"]" && len(f.argv) < maxCompiled:
		f.argv = append(f.argv, clip(value))
	case label == "Working directory":
		f.workDir = clip(value)
	case strings.HasPrefix(line, "ASTWorker building file ") && !strings.HasSuffix(line, "clangd fallback"):
		f.building = 3
	case f.building == 2:
		f.dir = clip(strings.Trim(line, "[]"))
	case f.building == 1:
		f.compile(line)
	case label == "Directory" && f.crash != nil:
		f.dir = clip(value)
	case label == "Command Line" && f.crash != nil:
		f.compile(value)
	}
}

// compile notes a command as clangd prints it: with the file last, after "--".
func (f *stderrFacts) compile(line string) {
	var words []string
	for _, word := range commandWord.FindAllString(line, -1) {
		if plain, err := strconv.Unquote(word); err == nil && word[0] == '"' {
			word = plain
		}
		// The compiler's own headers must be those of the clangd that replays.
		if !strings.HasPrefix(word, "-resource-dir=") {
			words = append(words, word)
		}
	}
	if len(words) < 4 || words[len(words)-2] != "--" || len(line) >= maxCommand {
		return
	}
	command := compileCommand{f.dir, words[len(words)-1], words}
	if i := slices.IndexFunc(f.compiled, func(c compileCommand) bool { return c.File == command.File }); i >= 0 {
		f.compiled[i] = command
	} else if len(f.compiled) < maxCompiled {
		f.compiled = append(f.compiled, command)
	}
}

// crashTitle returns "" if the server did not crash.
func (f *stderrFacts) crashTitle() string {
	if f.crash == nil {
		return ""
	}
	if report, ok := new(stack.Reader).Parse(string(f.crash), ""); ok {
		return printable(report.Title)
	}
	first, _, _ := strings.Cut(string(f.crash), "\n")
	return printable(first)
}
