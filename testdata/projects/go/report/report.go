// Package report describes how chores went.
package report

import (
	"fmt"
	"time"
)

// A State is how far a chore has got.
type State int

// The states, in order.
const (
	Waiting State = iota
	Done
	Failed
)

var marks = map[State]string{Waiting: "…", Done: "✓", Failed: "💥"}

func (s State) String() string { return marks[s] }

// A Result is the end of one chore.
type Result struct {
	State
	Name string        `json:"name"`
	Took time.Duration `json:"took,omitempty"`
}

// A Sink receives results.
type Sink interface {
	Add(results ...Result)
}

// Console prints each result.
type Console struct{ Prefix string }

// Add implements [Sink].
func (c Console) Add(results ...Result) {
	for i, r := range results {
		fmt.Printf("%s%d %v %s\n", c.Prefix, i, r.State, r.Name)
	}
}

// Explain puts any value into words.
func Explain(value any) string {
	switch v := value.(type) {
	case nil:
		return "nothing"
	case error:
		return "error: " + v.Error()
	case fmt.Stringer:
		return v.String()
	default:
		return fmt.Sprint(v)
	}
}
