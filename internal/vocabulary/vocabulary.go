// Package vocabulary knows the words that belong to everybody: the keywords and
// standard libraries of languages, and the protocol's own names.
//
// The lists in words/ are kept by hand, and those in library/ are generated.
package vocabulary

//go:generate ./generate.sh

import (
	"compress/gzip"
	"embed"
	"io"
	"strings"
	"sync"
)

//go:embed words/*.txt library/*.gz
var files embed.FS

// Project is the language of project files and command lines.
const Project = "project"

// borrowed names the languages whose words a language has beside its own. A header
// does not say whether it is C or C++.
var borrowed = map[string][]string{"c": {"cpp"}, "cpp": {"c"}, "typescript": {"javascript"}}

// Words is the vocabulary of some languages.
type Words struct{ reserved, library, global map[string]bool }

// Of returns the words of the named languages. An unknown language has none.
func Of(languages ...string) Words {
	w := Words{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, language := range append([]string{"any"}, languages...) {
		for _, name := range append([]string{language}, borrowed[language]...) {
			w.add(name)
		}
	}
	return w
}

func (w Words) add(language string) {
	reserved, _ := files.ReadFile("words/" + language + ".txt")
	for line := range strings.Lines(string(reserved)) {
		if !strings.HasPrefix(line, "#") {
			for word := range strings.FieldsSeq(line) {
				w.reserved[word] = true
			}
		}
	}
	for word := range strings.FieldsSeq(unpack("library/" + language + ".gz")) {
		if w.library[word] = true; language == "c" {
			w.global[word] = true
		}
	}
}

func unpack(name string) string {
	packed, err := files.Open(name)
	if err != nil {
		return ""
	}
	defer packed.Close()
	r, err := gzip.NewReader(packed)
	if err != nil {
		return ""
	}
	list, _ := io.ReadAll(r)
	return string(list)
}

// All returns the words of every language, and of the protocol.
var All = sync.OnceValue(func() Words {
	w := Of("protocol")
	entries, _ := files.ReadDir("words")
	for _, entry := range entries {
		w.add(strings.TrimSuffix(entry.Name(), ".txt"))
	}
	return w
})

// Reserved reports whether a word is a keyword, or means something wherever it stands.
func (w Words) Reserved(word string) bool { return w.reserved[word] }

// Global reports whether a word is reserved, or in a library that has no namespace.
func (w Words) Global(word string) bool { return w.reserved[word] || w.global[word] }

// Has reports whether a word is reserved, or is a name in a standard library.
func (w Words) Has(word string) bool { return w.reserved[word] || w.library[word] }

// Module reports whether a part of a standard library is imported by this name.
func (w Words) Module(name string) bool { return w.library["/"+name] }
