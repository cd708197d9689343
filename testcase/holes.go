package testcase

import "maps"

// A Place stands for a position in a file.
type Place struct {
	Path   string `json:"path"`
	Offset int    `json:"offset"`
	// Fault, if set, makes the position invalid on purpose.
	Fault Fault `json:"fault,omitempty"`
}

// A Fault is a way for a position to be invalid.
type Fault string

// The faults.
const (
	PastLine   Fault = "pastLine"   // beyond the end of the place's line
	PastEnd    Fault = "pastEnd"    // beyond the last line
	InsideChar Fault = "insideChar" // one unit into the character at the place
	Inverted   Fault = "inverted"   // the end of a range, before its start
)

// A URI stands for the URI of a workspace-relative path. "." is the workspace.
type URI string

// A Ref stands for a value in the result of an earlier step: a request's
// reply, or the diagnostics that followed an open or an edit.
type Ref struct {
	Step int `json:"step"`
	// Pick lists the candidates. Empty picks the result's items; "command" picks
	// its commands, as parameters for workspace/executeCommand; any other name
	// picks the values of all members so named, at any depth.
	Pick string `json:"pick,omitempty"`
	// Index chooses among the candidates, modulo their number.
	Index int `json:"index,omitempty"`
	// Member, if set, takes that member of the chosen candidate.
	Member string `json:"member,omitempty"`
	// Fallback is used when there is no candidate. Without one, the step is skipped.
	Fallback any `json:"fallback,omitempty"`
}

// MapHoles returns params with every [Place], [URI] and [Ref] replaced by what
// f returns for it. A Ref's fallback is mapped before the Ref itself. Parts
// without holes are shared.
func MapHoles(params any, f func(hole any) any) any {
	mapped, _ := mapHoles(params, f)
	return mapped
}

func mapHoles(v any, f func(any) any) (mapped any, hasHoles bool) {
	switch v := v.(type) {
	case Place, URI:
		return f(v), true
	case Ref:
		v.Fallback, _ = mapHoles(v.Fallback, f)
		return f(v), true
	case map[string]any:
		out := v
		for key, member := range v {
			if m, ok := mapHoles(member, f); ok {
				if !hasHoles {
					out, hasHoles = maps.Clone(v), true
				}
				out[key] = m
			}
		}
		return out, hasHoles
	case []any:
		out := v
		for i, item := range v {
			if m, ok := mapHoles(item, f); ok {
				if !hasHoles {
					out, hasHoles = append([]any(nil), v...), true
				}
				out[i] = m
			}
		}
		return out, hasHoles
	}
	return v, false
}
