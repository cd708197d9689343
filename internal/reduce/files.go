package reduce

import (
	"path"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

// dropFiles removes the files that are not opened; the others go once their
// steps have. Project files come apart, since one of them is often needed.
func dropFiles(r *reducer) {
	for _, project := range []bool{false, true} {
		c := r.best
		opened := map[string]bool{}
		for _, step := range c.Steps {
			opened[step.Path] = true
		}
		var indexes []int
		for i, f := range c.Files {
			if !opened[f.Path] && workspace.IsProjectFile(f.Path) == project {
				indexes = append(indexes, i)
			}
		}
		bisect(r, indexes, func(chosen []int) *testcase.Case {
			d := c.Clone()
			d.Files = except(c.Files, chosen)
			return d
		})
	}
}

// inlineFiles puts a file's text in place of a line that names it, such as an
// #include, because one file is easier to report than two.
func inlineFiles(r *reducer) {
	for _, f := range r.best.Files {
		for _, host := range r.best.Files {
			at := strings.Index(host.Text, path.Base(f.Path))
			if at < 0 || host.Path == f.Path || r.stopped() {
				continue
			}
			c := r.best.Clone()
			i := slices.IndexFunc(c.Files, func(g testcase.File) bool { return g.Path == f.Path })
			c.EditFile(host.Path, testcase.Edit{
				Start: lineStart(host.Text, at), End: lineEnd(host.Text, at), Text: strings.TrimSpace(c.Files[i].Text),
			})
			if c.Files = slices.Delete(c.Files, i, i+1); r.try(c) {
				break
			}
		}
	}
}

func lineStart(s string, at int) int { return strings.LastIndexByte(s[:at], '\n') + 1 }

// lineEnd returns the offset of the line feed that ends the line, or len(s).
func lineEnd(s string, at int) int {
	if i := strings.IndexByte(s[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(s)
}
