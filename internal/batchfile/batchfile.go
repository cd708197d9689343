// Package batchfile starts the .cmd and .bat files of Windows with their arguments intact.
package batchfile

import (
	"path"
	"strings"
)

// commandLine returns the command line by which cmd.exe runs program, if
// that is a batch file, as npm makes of every server on Windows. cmd.exe does
// not follow the quoting rules of other programs.
func commandLine(program string, args []string) (line string, isBatch bool) {
	if extension := strings.ToLower(path.Ext(program)); extension != ".cmd" && extension != ".bat" {
		return "", false
	}
	words := make([]string, 0, 1+len(args))
	for _, word := range append([]string{program}, args...) {
		// The program behind the batch file would take a last backslash to escape the quote.
		word += word[len(strings.TrimRight(word, `\`)):]
		// Quotes do not stop %NAME% from expanding, but a caret outside them does.
		words = append(words, `"`+strings.NewReplacer(`"`, `""`, `%`, `"^%"`).Replace(word)+`"`)
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, true
}
