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
	moduleLine = regexp.MustCompile(`(?m)^\x{feff}?module\s+"?([^\s"]+)`)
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
	if len(p.modules) > 0 && path.Ext(from) == ".go" {
		return p.resolveInModules(from, word)
	}
	if beside := path.Join(path.Dir(from), word); p.listed[beside] {
		return []string{beside}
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

// resolveInModules follows a Go import exactly. By its end alone, every import
// of the standard library would find some namesake.
func (p *project) resolveInModules(from, word string) []string {
	for module := word; module != "." && module != "/"; module = path.Dir(module) {
		if dir, ok := p.modules[module]; ok {
			return p.packageIn(path.Join(dir, strings.TrimPrefix(word, module)), from)
		}
	}
	return nil
}

// findModules returns the folder of each Go module, by the module's name.
func (p *project) findModules() map[string]string {
	modules := map[string]string{}
	for _, name := range slices.Backward(p.configs) { // The shallowest comes last, and wins.
		if path.Base(name) == "go.mod" {
			manifest, _ := p.read(name)
			if match := moduleLine.FindStringSubmatch(manifest); match != nil {
				modules[match[1]] = path.Dir(name)
			}
		}
	}
	return modules
}

// lookUp returns the files and packages whose paths end most like word.
func (p *project) lookUp(from, word string) []string {
	var matches [][]string
	best := 0
	consider := func(name string, files []string) {
		switch fit := fitOf(name, word); {
		case len(files) == 0 || fit < best:
		case fit > best:
			matches, best = [][]string{files}, fit
		default:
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

// fitOf grows with the number of names that end both paths. Between equals, it
// favours a name that word holds whole.
func fitOf(name, word string) int {
	fit := 0
	for name != "." && path.Base(name) == path.Base(word) {
		name, word, fit = path.Dir(name), path.Dir(word), fit+2
	}
	if name == "." {
		fit++
	}
	return fit
}
