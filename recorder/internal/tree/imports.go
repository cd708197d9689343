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
	if name := importName(rel); name != "" {
		t.byName[stem(path.Base(name))] = append(t.byName[stem(path.Base(name))], rel)
	}
}

// importName returns the path by which imports name rel, or "" if none does.
func importName(rel string) string {
	switch family, _ := Family(rel); {
	case family == "" || strings.HasSuffix(rel, "_test.go"):
		return ""
	case family == ".go" || stem(path.Base(rel)) == "index":
		return path.Dir(rel)
	default:
		return rel
	}
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// Imports guesses which listed files the source at rel needs. It knows no search
// paths: a name means the files whose paths end most like it, and of those the
// nearest.
func (t *Tree) Imports(rel, source string) []string {
	var needed []string
	for line := range strings.Lines(source) {
		if !mayImport(line) {
			continue
		}
		if match := importLine.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			needed = append(needed, t.named(rel, match[1])...)
		}
	}
	return needed
}

// mayImport spares most lines the slow pattern.
func mayImport(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) < 300 && strings.ContainsAny(line, `"'<`) &&
		(line[0] == '#' || strings.Count(line, " ") <= 1 && line[len(line)-1] == '"' || strings.Contains(line, `" //`) ||
			strings.Contains(line, "import") || strings.Contains(line, "require") || strings.Contains(line, "from"))
}

func (t *Tree) named(from, name string) (best []string) {
	family, _ := Family(from)
	var bestScore []int
	for _, rel := range t.byName[stem(path.Base(name))] {
		candidate := importName(rel)
		if path.Ext(name) == "" {
			candidate = stem(candidate)
		}
		alike, above := commonSuffix(candidate, name)
		if other, _ := Family(rel); other != family || alike == 0 || family == ".go" && !t.holdsPackages(above) {
			continue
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

// holdsPackages reports whether Go's import paths can count from dir.
func (t *Tree) holdsPackages(dir string) bool {
	return dir == "." || path.Base(dir) == "vendor" || t.listed[path.Join(dir, "go.mod")]
}

// commonSuffix counts the last path elements that a and b share, and returns what
// comes before them in a.
func commonSuffix(a, b string) (n int, above string) {
	for ; a != "." && b != "." && b != "/" && path.Base(a) == path.Base(b); n++ {
		a, b = path.Dir(a), path.Dir(b)
	}
	return n, a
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
