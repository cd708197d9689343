package seedgen

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"

	"github.com/lspproxy/lspproxy/testcase"
)

// Saver returns a function that writes cases into dir, each under a name made
// from its content, and counts those that were not there yet. It writes the
// files that cases share only once, and is not safe for concurrent use.
func Saver(dir string) func(cases []*testcase.Case) (added int, err error) {
	folder, names := testcase.NewFolder(dir), namer{}
	return func(cases []*testcase.Case) (added int, err error) {
		for _, c := range cases {
			name := names.name(c) + ".json"
			if isFile(filepath.Join(dir, name)) {
				continue
			}
			if err := folder.Save(name, c); err != nil {
				return added, err
			}
			added++
		}
		return added, nil
	}
}

// withoutRepeats passes on the cases that it has not seen before.
func withoutRepeats(emit func(Input)) func(Input) {
	names, seen := namer{}, map[string]bool{}
	return func(in Input) {
		var fresh []*testcase.Case
		for _, c := range in.Cases {
			if name := names.name(c); !seen[name] {
				seen[name] = true
				fresh = append(fresh, c)
			}
		}
		if in.Cases = fresh; len(fresh) > 0 {
			emit(in)
		}
	}
}

// A namer names cases by content. It keeps the digest of each path's last text,
// because the episodes of a session share most of their files.
type namer map[string]digest

type digest struct {
	text string
	sum  [sha256.Size]byte
}

// name leaves out the recorded root, so the same work in two checkouts is one case.
func (n namer) name(c *testcase.Case) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode([]any{c.Origin.Command, c.Profile, c.Steps}) // A valid case encodes.
	for _, f := range c.Files {
		d, ok := n[f.Path]
		if !ok || d.text != f.Text {
			d = digest{f.Text, sha256.Sum256([]byte(f.Text))}
			n[f.Path] = d
		}
		h.Write(append([]byte(f.Path+"\x00"), d.sum[:]...))
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}
