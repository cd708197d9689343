package tree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestIgnorePatterns(t *testing.T) {
	for _, test := range []struct{ pattern, matched, unmatched string }{
		{"*.o", "a.o d/é.o", "a.oo a.o/b"},
		{"/top", "top top/", "d/top"},
		{"d/*.c", "d/a.c", "x/d/a.c d/e/a.c"},
		{"out/", "out/ d/out/", "out"},
		{"a/**/z", "a/z a/b/c/z", "az b/a/z"},
		{"gen/**", "gen/a gen/a/b", "gen/"},
		{"v?.[!a-c]", "v1.d", "v1.a v12.d"},
		{`\#a+`, "#a+", "#aa"},
		{"#a", "", "#a"},
		{"[", "[", "a"},
	} {
		rs := rules(nil).with("/w", []string{test.pattern})
		for want, names := range map[bool]string{true: test.matched, false: test.unmatched} {
			for name := range strings.FieldsSeq(names) {
				if rel, isDir := strings.CutSuffix(name, "/"); rs.match("/w/"+rel, isDir) != want {
					t.Errorf("%q matching %s is not %t", test.pattern, name, want)
				}
			}
		}
	}
}

func TestRulesOfTheRepositoryAboveTheRoot(t *testing.T) {
	repo := t.TempDir()
	if err := os.MkdirAll(filepath.Join(repo, ".git", "info"), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(repo, "sub"), 0o777); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{".git/info/exclude": "a.c", ".gitignore": "/sub/b.c", "sub/a.c": "", "sub/b.c": "", "sub/c.c": ""} {
		if err := os.WriteFile(filepath.Join(repo, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if files, _ := New(filepath.Join(repo, "sub"), "", NewPolicy(Limits{}, nil)).List("."); !slices.Equal(files, []string{"c.c"}) {
		t.Errorf("listed %q", files)
	}
}
