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

func TestStrings(t *testing.T) {
	var got []string
	for s := range Strings([]byte(`{"" :"\\", "a\"\\\"":["{", "\u00e9\\\\"], "b":{"c":""}}`)) {
		got = append(got, fmt.Sprint(s.Depth, map[bool]string{true: ":", false: "="}[s.Key], s.Text()))
	}
	if want := `1: 1=\ 1:a"\" 2={ 2=é\\ 1:b 2:c 2=`; strings.Join(got, " ") != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
