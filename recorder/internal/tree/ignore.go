package tree

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A rule is one line of a .gitignore file.
type rule struct {
	base    string // the absolute folder that it applies beneath, with a last slash
	pattern *regexp.Regexp
	negated bool
	dirOnly bool
}

// rules are in the order of git: the last one that matches decides.
type rules []rule

func (rs rules) match(abs string, isDir bool) bool {
	abs = filepath.ToSlash(abs)
	for _, r := range slices.Backward(rs) {
		if rel, ok := strings.CutPrefix(abs, r.base); ok && (isDir || !r.dirOnly) && r.pattern.MatchString(rel) {
			return !r.negated
		}
	}
	return false
}

// with returns rs followed by lines, which apply beneath dir.
func (rs rules) with(dir string, lines []string) rules {
	rs = slices.Clip(rs)
	for _, line := range lines {
		line = strings.TrimRight(line, " \r")
		if line == "" || line[0] == '#' {
			continue
		}
		r := rule{base: strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/"}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		var err error
		if r.pattern, err = regexp.Compile(globExpression(line)); err == nil {
			rs = append(rs, r)
		}
	}
	return rs
}

// exclusions returns rules that ignore case, as some file systems do.
func exclusions(dir string, patterns []string) rules {
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		if rest, ok := strings.CutPrefix(pattern, "./"); ok { // To git this matches nothing.
			patterns[i] = "/" + rest
		}
	}
	rs := rules(nil).with(dir, patterns)
	for i, r := range rs {
		rs[i].pattern = regexp.MustCompile("(?is)" + r.pattern.String())
	}
	return rs
}

// withFile is with for the lines of dir/name, if that exists.
func (rs rules) withFile(dir, name string) rules {
	data, _ := readRegular(filepath.Join(dir, name), 1<<20)
	return rs.with(dir, strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n"))
}

// inheritedRules returns the rules that dir gets from the repository around it,
// and whether there is one.
func inheritedRules(dir string) (rules, bool) {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return rules(nil).withFile(dir, ".git/info/exclude"), true
	}
	if parent := filepath.Dir(dir); parent != dir {
		if rs, ok := inheritedRules(parent); ok {
			return rs.withFile(parent, ".gitignore"), true
		}
	}
	return nil, false
}

var globToken = regexp.MustCompile(`\*\*/|/\*\*$|\\.|\[[^\]]+\]|.`)

var globMeanings = map[string]string{"**/": "(.*/)?", "/**": "/.*", "*": "[^/]*", "?": "[^/]"}

func globExpression(glob string) string {
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	return "^" + globToken.ReplaceAllStringFunc(strings.TrimPrefix(glob, "/"), func(token string) string {
		if meaning, ok := globMeanings[token]; ok {
			return meaning
		}
		if len(token) > 2 && token[0] == '[' {
			return strings.Replace(token, "[!", "[^", 1)
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	}) + "$"
}
