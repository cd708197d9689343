package tree

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// importLine matches the name in an #include, in an import or require with a
// quoted path, and on a line of Go's import list.
var importLine = regexp.MustCompile(`^\s*(?:#\s*(?:include|import)\s*[<"]|(?:import|export|.*\brequire|.*\bfrom)\b[^"']*["']|(?:[\w.]+\s+)?")([\w@.+/-]+)[>"'][;)\s]*(?://.*|/\*.*)?$`)

func (t *Tree) index(rel string) {
	if t.listed[rel] {
		return
	}
	t.listed[rel] = true
	t.files = append(t.files, rel)
	if family, _ := Family(rel); family == "" {
		return
	}
	for _, name := range importNames(rel) {
		t.byName[path.Base(name)] = append(t.byName[path.Base(name)], rel)
	}
}

// importNames returns the ways in which an import can name rel.
func importNames(rel string) [3]string {
	return [...]string{rel, strings.TrimSuffix(rel, path.Ext(rel)), path.Dir(rel)}
}

// Imports guesses which listed files the source at rel needs. It knows no search
// paths: a name means the files whose paths end most like it, and of those the
// nearest.
func (t *Tree) Imports(rel, source string) []string {
	var needed []string
	for line := range strings.Lines(source) {
		// The pattern is slow, and imports are short lines with a quote or a bracket.
		if len(line) > 300 || !strings.ContainsAny(line, `"'<`) {
			continue
		}
		if match := importLine.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			needed = append(needed, t.named(rel, match[1])...)
		}
	}
	return needed
}

func (t *Tree) named(from, name string) (best []string) {
	family, _ := Family(from)
	var bestScore []int
	for _, rel := range t.byName[path.Base(name)] {
		if other, _ := Family(rel); other != family {
			continue
		}
		alike := 0
		for _, candidate := range importNames(rel) {
			alike = max(alike, commonSuffix(candidate, name))
		}
		switch score := []int{alike, -Distance(from, rel)}; slices.Compare(score, bestScore) {
		case 1:
			best, bestScore = []string{rel}, score
		case 0:
			best = append(best, rel)
		}
	}
	return best
}

// commonSuffix counts the last path elements that a and b share.
func commonSuffix(a, b string) (n int) {
	for ; a != "." && b != "." && b != "/" && path.Base(a) == path.Base(b); n++ {
		a, b = path.Dir(a), path.Dir(b)
	}
	return n
}

// Distance counts the steps from the folder of one file to that of another.
func Distance(a, b string) int {
	for {
		first, restA, okA := strings.Cut(a, "/")
		second, restB, okB := strings.Cut(b, "/")
		if !okA || !okB || first != second {
			return strings.Count(a, "/") + strings.Count(b, "/")
		}
		a, b = restA, restB
	}
}
