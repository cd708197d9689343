package seedgen

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxNamesakes is how many equally good matches a mention can have before it
// is too vague to follow.
const maxNamesakes = 4

var (
	// importLine matches, in any language, a line that names other files: one with
	// a word for importing, or a lone quoted path as in a list of imports.
	importLine = regexp.MustCompile(`^(?:[#` + "`" + `]\s*|pub\S* |@)?(?:include|import|from|use|mod|load|source|require\w*)\b` +
		`|\bfrom ["']|\brequire\s*[("']|^(?:[\w.]+ )?"[^" ]+"\s*(?://.*)?$`)
	quotedPath = regexp.MustCompile(`["'<]([^"'<>]+)[">']`)
	barePath   = regexp.MustCompile(`[\pL\pN_][\pL\pN_.:/-]*`)
)

// mentions are the files that one text of a file names.
type mentions struct {
	text  string
	files []string
}

// mentions lists the workspace's files that the given one imports or includes.
func (p *project) mentions(name, content string) []string {
	if known, ok := p.mentioned[name]; ok && known.text == content {
		return known.files
	}
	var files []string
	for line := range strings.Lines(content) {
		for _, word := range importedWords(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))) {
			files = append(files, p.resolve(name, word)...)
		}
	}
	p.mentioned[name] = mentions{content, files}
	return files
}

// importHints spare most lines the regular expression, which is far slower.
var importHints = []string{"include", "import", "from ", "use ", "mod ", "load", "source ", "require"}

func importedWords(line string) []string {
	hinted := strings.HasSuffix(line, `"`) || strings.Contains(line, `" //`) ||
		slices.ContainsFunc(importHints, func(hint string) bool { return strings.Contains(line, hint) })
	if !hinted || !importLine.MatchString(line) {
		return nil
	}
	var words []string
	for _, match := range quotedPath.FindAllStringSubmatch(line, -1) {
		words = append(words, match[1])
	}
	if words == nil {
		return barePath.FindAllString(line, -1)
	}
	return words
}

// resolve returns the files that word can mean in the file from: a file, a
// folder's package, or a module with dots or colons for slashes.
func (p *project) resolve(from, word string) []string {
	if beside := path.Join(path.Dir(from), word); p.listed[beside] {
		return []string{beside}
	}
	if manifest, _ := p.read("go.mod"); declaresModule(manifest, word) {
		return p.packageIn(".", from)
	}
	if strings.HasPrefix(word, ".") {
		word = path.Join(path.Dir(from), word)
	}
	if files := p.lookUp(from, word); files != nil || strings.Contains(word, "/") {
		return files
	}
	// The last names may be things inside the module.
	names := strings.FieldsFunc(word, func(r rune) bool { return r == '.' || r == ':' })
	for n := min(len(names), maxDepth); n > 0; n-- {
		if files := p.lookUp(from, strings.Join(names[:n], "/")); files != nil {
			return files
		}
	}
	return nil
}

func declaresModule(manifest, module string) bool {
	_, rest, _ := strings.Cut(manifest, "module ")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line) == module
}

// lookUp returns the files and packages whose paths end most like word.
func (p *project) lookUp(from, word string) []string {
	var matches [][]string
	longest := 1
	consider := func(name string, files []string) {
		if n := sharedEnd(name, word); n > longest && len(files) > 0 {
			matches, longest = [][]string{files}, n
		} else if n == longest && len(files) > 0 {
			matches = append(matches, files)
		}
	}
	base := path.Base(word)
	for _, name := range p.byName[base] {
		if path.Base(name) == base {
			consider(name, []string{name})
		} else if sameLanguage(name, from) {
			consider(withoutExt(name), []string{name})
		}
	}
	for _, dir := range p.byName[base+"/"] {
		consider(dir, p.packageIn(dir, from))
	}
	if len(matches) > maxNamesakes {
		return nil
	}
	return slices.Concat(matches...)
}

func (p *project) packageIn(dir, from string) []string {
	return slices.DeleteFunc(p.sourcesIn(dir, from), isTest)
}

// sharedEnd counts the names with which two paths both end.
func sharedEnd(a, b string) int {
	n := 0
	for a != "." && a != "/" && b != "." && b != "/" && path.Base(a) == path.Base(b) {
		a, b, n = path.Dir(a), path.Dir(b), n+1
	}
	return n
}
