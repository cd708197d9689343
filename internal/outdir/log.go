package outdir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

// A Discovery says when a case entered the corpus, by the campaign's clock.
type Discovery struct {
	Hash    string  `json:"hash"`
	Kept    bool    `json:"kept"`
	Seed    bool    `json:"seed"`
	Seconds float64 `json:"seconds"`
}

// Discoveries lists the corpus of the campaign in dir, earliest first.
func Discoveries(dir string) (found []Discovery, err error) {
	if err := Check(dir); err != nil {
		return nil, err
	}
	logs, _ := os.ReadDir(filepath.Join(dir, "coverage")) // A campaign that never ran has none.
	for _, log := range logs {
		data, err := os.ReadFile(filepath.Join(dir, "coverage", log.Name()))
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			if d := (Discovery{}); json.Unmarshal(line, &d) == nil && d.Kept && filepath.IsLocal(d.Hash) {
				found = append(found, d)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Discovery) int { return cmp.Compare(a.Seconds, b.Seconds) })
	seen := map[string]bool{} // Each build of the server has run it again.
	return slices.DeleteFunc(found, func(d Discovery) bool { was := seen[d.Hash]; seen[d.Hash] = true; return was }), nil
}
