package jsonwalk

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRewrite(t *testing.T) {
	var seen []string
	got := Rewrite([]byte(`{"a": ["\u0078", {"b":1.50e1}, "y\"", true], "a":{}, "c" : "<"}`), func(at *Place, s string) string {
		seen = append(seen, fmt.Sprintf("%s %s %v %v %s", strings.Join(at.Path, "."), s, at.Key, at.Number, at.Before))
		return strings.NewReplacer("y", "é", "c", "d", "<", "<\n").Replace(s)
	})
	if want := `{"a": ["\u0078", {"b":1.50e1}, "é\"", true], "a":{}, "d" : "<\n"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	want := []string{
		" a true false ", "a x false false ", "a b true false ", "a.b 1.50e1 false true ", `a y" false false x`,
		" a true false ", " c true false ", "c < false false ",
	}
	if !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}
