// Package casename names cases by their content.
package casename

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/lspproxy/lspproxy/testcase"
)

// A Namer names cases by content. It keeps the digest of each path's last text,
// because the episodes of a session share most of their files. It is not safe for
// concurrent use.
type Namer map[string]digest

type digest struct {
	text string
	sum  [sha256.Size]byte
}

// Name leaves out the recorded root, so the same work in two checkouts is one case.
func (n Namer) Name(c *testcase.Case) string {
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
