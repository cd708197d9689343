package habits

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// spread describes the distances of one method from the last edit, in bytes.
type spread struct {
	Count  int `json:"count"`
	Low    int `json:"p10"`
	Median int `json:"median"`
	High   int `json:"p90"`
}

// MarshalJSON returns all the counts, and the spread of each method's distances.
func (h *Habits) MarshalJSON() ([]byte, error) {
	next, distance := map[string]map[string]int{}, map[string]spread{}
	for operation, t := range h.next {
		next[operation] = t.counts()
	}
	for method, t := range h.distance {
		n := t.total()
		distance[method] = spread{n, t.at(n / 10), t.at(n / 2), t.at(n * 9 / 10)}
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // Signatures are full of "<".
	err := encoder.Encode(map[string]any{
		"operations": h.times, "next": next, "affinity": h.affinity, "distance": distance, "edits": h.edits.counts(),
	})
	return []byte(out.String()), err
}

// Describe writes the strongest habits, as a table with tabs between its columns.
func (h *Habits) Describe(w io.Writer) {
	if h.edits.total() > 0 {
		fmt.Fprintf(w, "\nEdits: %s\n", commonest(h.edits.counts(), len(h.edits.values)))
	}
	if len(h.times) > 0 {
		fmt.Fprintln(w, "\nOPERATION\tTIMES\tFOLLOWED BY\tFROM LAST EDIT\tMOSTLY AT")
	}
	for _, operation := range byCount(h.times) {
		distance := "-"
		if t := h.distance[operation]; t.total() > 0 {
			distance = fmt.Sprintf("%+d bytes", t.at(t.total()/2))
		}
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\t%s\n", short(operation), h.times[operation],
			commonest(h.next[operation].counts(), 2), distance, commonest(h.affinity[operation], 1))
	}
}

// commonest lists the n most frequent names with their shares.
func commonest[T ~string](counts map[T]int, n int) string {
	total := newTally(counts).total()
	var parts []string
	for _, name := range byCount(counts)[:min(n, len(counts))] {
		parts = append(parts, fmt.Sprintf("%s %d%%", short(string(name)), (100*counts[name]+total/2)/total))
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

func byCount[T ~string](counts map[T]int) []T {
	return slices.SortedFunc(maps.Keys(counts), func(a, b T) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// short also escapes control characters: a name can be a line end, or come from
// somebody else's session.
func short(name string) string {
	quoted := fmt.Sprintf("%q", strings.TrimPrefix(name, "textDocument/"))
	return quoted[1 : len(quoted)-1]
}
