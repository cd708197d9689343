// Package idioms holds small programs that each use some features of a language.
//
// Everyday code uses a small part of its language, and what a grammar generates
// seldom gets past name lookup. An idiom is correct, so a small change to it takes
// a server deep into the handling of a feature before anything is wrong.
package idioms

import (
	"embed"
	"strings"
)

// A file is named for its language, and has a line of %% between its idioms.
//
//go:embed code
var code embed.FS

// related names the language whose idioms are nearly all right in another.
var related = map[string]string{"cpp": "c", "typescript": "javascript"}

// Of returns the idioms of the language of some name, if it has any.
func Of(language string) []string {
	all := own(language)
	if other, ok := related[language]; ok {
		all = append(all, own(other)...)
	}
	return all
}

func own(language string) []string {
	data, err := code.ReadFile("code/" + language + ".txt")
	if err != nil {
		return nil
	}
	return strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "%%\n")
}
