package writeup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// These keep a report well under the 65,536 characters of an issue.
const (
	maxShownSource = 8 << 10
	maxShownLines  = 30
)

func markdown(e Evidence) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n", prose(e.Result.Title))
	fmt.Fprintf(&b, "- Server: %s\n", code(Version(e)))
	command := e.Server.Command
	if e.Transcript != nil && len(e.Transcript.Runs) > 0 {
		command = e.Transcript.Runs[0].Command // with what a preset has added
	}
	if args := command[1:]; len(args) > 0 {
		fmt.Fprintf(&b, "- Arguments: %s\n", code(withPlainRoot(strings.Join(args, " "))))
	}
	fmt.Fprintf(&b, "- Reproduces: %s\n", Rate(e.Failed, e.Runs))
	if settings := profile.Object(e.Case.Profile.Settings); len(settings) > 0 {
		fmt.Fprintf(&b, "- Settings: %s\n", code(plainParams(settings)))
	}
	if !e.Minimized {
		b.WriteString("- This case is not fully minimised.\n")
	}
	b.WriteString("\n## Steps\n\n")
	showFiles(&b, e.Case)
	for i, action := range Story(e.Case) {
		showAction(&b, i+1, action)
	}
	b.WriteString("\n## What happens\n\n")
	showFailure(&b, e)
	if e.Transcript != nil {
		fmt.Fprintf(&b, "## Without an editor\n\nThe attached script sends the exact messages, and needs only Python 3:\n\n%s\n",
			block("sh", "python3 "+ReproducerFile+" /path/to/"+preset.ProgramName(e.Server.Command)))
	}
	b.WriteString("Found by fuzzing with lspproxy.\n")
	return b.String()
}

// Rate says how reliable a failure is.
func Rate(failed, runs int) string {
	rate := fmt.Sprintf("%d of %d fresh processes", failed, runs)
	switch {
	case failed == 0:
		return "not confirmed in a fresh process"
	case failed < runs:
		return "flaky, " + rate
	}
	return rate
}

// Version returns the server's name and version.
func Version(e Evidence) string {
	info := cmp.Or(e.Result.Server, &executor.ServerInfo{})
	name, version := cmp.Or(info.Name, preset.ProgramName(e.Server.Command)), info.Version
	// A Go program may give all its build information.
	for _, member := range []string{"Main.Version", "Version"} {
		if inner, _ := profile.Section(profile.Object(info.Version), member).(string); inner != "" {
			version = inner
		}
	}
	if strings.Contains(version, name) {
		return shortened(version)
	}
	return shortened(name + " " + cmp.Or(version, "(it does not say its version)"))
}

// ShownFiles returns those of a case's files that fit a report, the opened first.
func ShownFiles(c *testcase.Case) (shown []testcase.File) {
	room := maxShownSource
	for _, opened := range []bool{true, false} {
		for _, f := range c.Files {
			isOpened := slices.ContainsFunc(c.Steps, func(s testcase.Step) bool { return s.Path == f.Path })
			if size := len(f.Path) + len(f.Text); isOpened == opened && size <= room {
				shown, room = append(shown, testcase.File{Path: f.Path, Text: withPlainRoot(f.Text)}), room-size
			}
		}
	}
	return shown
}

func withPlainRoot(content string) string { return withRoot(content, "/path/to/project") }

func showFiles(b *strings.Builder, c *testcase.Case) {
	shown := ShownFiles(c)
	for _, f := range shown {
		if f.Text == "" {
			fmt.Fprintf(b, "%s is empty.\n\n", code(f.Path))
			continue
		}
		language := ""
		if lang := syntax.ByPath(f.Path); lang != nil {
			language = lang.ID
		}
		fmt.Fprintf(b, "%s%s:\n\n%s\n", code(f.Path), unseen(f.Text), block(language, f.Text))
	}
	if left := len(c.Files) - len(shown); left > 0 {
		fmt.Fprintf(b, "The attached %s has %d more.\n\n", code(SourceFolder+"/"), left)
	}
}

// unseen tells of what a code block would lose.
func unseen(content string) string {
	switch {
	case strings.ContainsFunc(content, func(r rune) bool { return isHidden(r) && r != '\n' && r != '\t' }):
		return ", which has characters that do not show, so take it from " + code(SourceFolder+"/")
	case !strings.HasSuffix(content, "\n"):
		return ", with no line end after its last line"
	}
	return ""
}

func showAction(b *strings.Builder, number int, a Action) {
	bullet := fmt.Sprintf("%d. ", number)
	b.WriteString(bullet)
	for i, words := range a.Words {
		if i%2 == 1 {
			words = code(words)
		}
		b.WriteString(words)
	}
	b.WriteString("\n")
	if a.Marked != nil {
		for line := range strings.Lines(block("text", underlined(a.Marked.Near(0)))) {
			b.WriteString(strings.Repeat(" ", len(bullet)) + line)
		}
	}
}

// underlined returns a mark's first line, with carets under the mark.
func underlined(m Mark) string {
	const reach = 100
	rest, _, _ := strings.Cut(m.Selected+m.After, "\n")
	selected, _, _ := strings.Cut(m.Selected, "\n")
	before := []rune(m.Before)
	before = before[max(0, len(before)-reach):]
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, string(before))
	return fmt.Sprintf("%s%.*s\n%s%s", string(before), reach, rest, indent, strings.Repeat("^", max(1, min(reach, utf8.RuneCountInString(selected)))))
}

func showFailure(b *strings.Builder, e Evidence) {
	sentence, words, _ := strings.Cut(e.Result.Detail, "\n\n")
	switch e.Result.Outcome {
	case executor.Crash:
		sentence = "The server crashes."
	case executor.Hang:
		sentence = fmt.Sprintf("The server does not answer within %v.", e.Server.HangTimeout)
	case executor.Memory:
		sentence = fmt.Sprintf("The server takes more than %d MiB of memory.", e.Server.MemoryLimit>>20)
	}
	if e.Phase == Load && e.Result.Outcome.Fatal() {
		sentence += " No request is needed."
	}
	fmt.Fprintf(b, "%s\n\n", prose(sentence))
	if words != "" {
		fmt.Fprintf(b, "%s\n", block("text", firstLines(words)))
	}
	if e.Result.Stack != "" {
		fmt.Fprintf(b, "The stack:\n\n%s\n", block("text", firstLines(e.Result.Stack)))
	} else if lines := strings.Split(strings.TrimSpace(e.Result.Stderr), "\n"); lines[0] != "" {
		fmt.Fprintf(b, "The end of its log:\n\n%s\n", block("text", firstLines(strings.Join(lines[max(0, len(lines)-10):], "\n"))))
	}
}

func firstLines(s string) string {
	lines := strings.Split(strings.TrimRight(s, "\n"), "\n")
	if len(lines) > maxShownLines {
		lines = append(lines[:maxShownLines], "…")
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.700s", line)
	}
	return strings.Join(lines, "\n")
}

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>&#~|$@]")
	backticks = regexp.MustCompile("`+")
)

// prose returns one line in which nothing is markup.
func prose(s string) string { return markup.ReplaceAllString(oneLine(s), `\$0`) }

func oneLine(s string) string { return strings.NewReplacer("\n", " ", "\t", " ").Replace(Visible(s)) }

// Visible replaces the characters that would not show, or would act on a terminal.
func Visible(s string) string {
	return strings.Map(func(r rune) rune {
		if isHidden(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// fence returns at least so many backticks, and more than any run of them in s.
func fence(s string, least int) string {
	for _, run := range backticks.FindAllString(s, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func code(s string) string {
	if s = oneLine(s); strings.Contains(s, "`") {
		s = " " + s + " "
	}
	return fence(s, 1) + s + fence(s, 1)
}

func block(language, s string) string {
	return fence(s, 3) + language + "\n" + strings.TrimSuffix(Visible(s), "\n") + "\n" + fence(s, 3) + "\n"
}
