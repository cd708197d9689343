// Package casename names cases by their content.
package casename

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Namer names cases by content. It keeps the digest of each path's last text,
// because the episodes of a session share most of their files. It is not safe for
// concurrent use.
type Namer map[string]digest

// maxDigests is several large projects' files. Mutants make up paths without end.
const maxDigests = 20_000

type digest struct {
	text string
	sum  [sha256.Size]byte
}

// Name leaves out the recorded root, so the same work in two checkouts is one case.
func (n Namer) Name(c *testcase.Case) string {
	head := []any{c.Origin.Command, c.Profile, c.Steps}
	if c.Origin.Marked { // Or the same steps without the mark would stand for it.
		head = append(head, "marked")
	}
	return n.hash(head, c.Files)
}

// Context is equal for cases that differ only in the file at path, after its
// header. A server can go from one to the other without reading anything else.
func (n Namer) Context(c *testcase.Case, path, header string) string {
	others := slices.DeleteFunc(slices.Clone(c.Files), func(f testcase.File) bool { return f.Path == path && !workspace.IsProjectFile(path) })
	return n.hash([]any{c.Profile, path, header}, others)
}

func (n Namer) hash(head any, files []testcase.File) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(head) // A valid case encodes.
	for _, f := range files {
		d, ok := n[f.Path]
		if !ok || d.text != f.Text {
			if len(n) >= maxDigests {
				clear(n)
			}
			d = digest{f.Text, sha256.Sum256([]byte(f.Text))}
			n[f.Path] = d
		}
		h.Write(append([]byte(f.Path+"\x00"), d.sum[:]...))
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}
