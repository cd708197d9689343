package gate

import (
	"fmt"
	"strings"
	"testing"
)

func TestJSONStrings(t *testing.T) {
	var got []string
	for s := range jsonStrings([]byte(`{"" :"\\", "a\"\\\"":["{", "\u00e9\\\\"], "b":{"c":""}}`)) {
		got = append(got, fmt.Sprint(s.depth, map[bool]string{true: ":", false: "="}[s.isKey], s.text()))
	}
	if want := `1: 1=\ 1:a"\" 2={ 2=é\\ 1:b 2:c 2=`; strings.Join(got, " ") != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
