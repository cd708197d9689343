package seedgen

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// An episode is long enough to type a statement and ask about it, and short
	// enough to run in a fraction of a second. Thinned requests do not count.
	minSteps, maxSteps = 18, 36
	// A save is as good a place to cut as a pause of this length.
	savePause = 2 * time.Second
	// After longPause a person has turned to something else, so an episode ends
	// however short it is.
	longPause = 30 * time.Second
	// settle is how long steps wait before they are cut, because the files and
	// settings that they depend on are recorded a little later.
	settle = 5 * time.Second
	// idleDocuments is how many open documents an episode opens without using
	// them. A day's work leaves dozens open, and each costs the server a parse.
	idleDocuments = 2
)

// A cutter cuts a session into episodes as its events arrive.
type cutter struct {
	*converter
	done []*testcase.Case
	// lastUse is the latest step, in an earlier episode, about each document.
	lastUse map[string]int
	project *project
	// examined is the last step at which there was too little to cut.
	examined int
	// marks wait for their episodes, which can reach back into past.
	marks []mark
	past  []pastStep
}

func newCutter(h recorder.Header) *cutter {
	c := &cutter{converter: newConverter(h), lastUse: map[string]int{}}
	c.project = newProject(c.before.Text)
	return c
}

func (c *cutter) feed(e recorder.Event) {
	c.advance(e.At)
	c.converter.feed(e)
	switch e.Kind {
	case recorder.Mark:
		c.noteMark(e)
	case recorder.Exit:
		c.finish()
	}
}

// advance cuts the episodes that are complete once the session is so old.
func (c *cutter) advance(now time.Duration) {
	c.cutMarks(now - settle)
	if len(c.steps) > 0 && now-c.steps[len(c.steps)-1].at >= longPause {
		c.flush()
	}
	for len(c.steps) > maxSteps && c.examined != c.lastID && now-c.steps[maxSteps].at >= settle {
		n := episodeLength(c.steps)
		if n == len(c.steps) {
			c.examined = c.lastID
			return
		}
		c.cut(n)
	}
}

// finish cuts all that is left at the end of a session.
func (c *cutter) finish() {
	c.cutMarks(math.MaxInt64)
	c.flush()
}

// flush cuts all the steps so far.
func (c *cutter) flush() {
	for len(c.steps) > 0 {
		c.cut(episodeLength(c.steps))
	}
}

// take returns the episodes cut since the last call.
func (c *cutter) take() []*testcase.Case {
	done := c.done
	c.done = nil
	return done
}

// episodeLength returns how many of steps make the next episode: all if they
// fit, else those before the best break.
func episodeLength(steps []timedStep) int {
	best, longest := 0, time.Duration(-1)
	size, repeats := 0, map[kind]int{}
	for i, s := range steps {
		if k, repeatable := kindOf(s); repeatable {
			repeats[k]++
			size += quota(repeats[k]) - quota(repeats[k]-1)
		} else {
			size++
		}
		if size > maxSteps {
			return best
		}
		if size >= minSteps && i+1 < len(steps) {
			if pause := breakBetween(s, steps[i+1]); pause > longest {
				best, longest = i+1, pause
			}
		}
	}
	return len(steps)
}

// breakBetween rates a cut between two steps, as the length of a pause.
func breakBetween(last, next timedStep) time.Duration {
	if next.Op == testcase.OpCancel || usesReply(next) {
		return 0
	}
	if last.Op == testcase.OpSave {
		return next.at - last.at + savePause
	}
	return next.at - last.at
}

// cut makes an episode of the first n steps, unless they ask nothing of the server.
func (c *cutter) cut(n int) {
	steps := c.steps[:n]
	if slices.ContainsFunc(steps, asksServer) {
		c.done = append(c.done, c.episode(thin(steps)))
	}
	for _, s := range steps {
		c.remember(s)
		_ = c.before.Apply(&s.Step) // The converter has taken the same step.
		c.lastUse[s.about] = s.ID
	}
	c.steps = c.steps[n:]
}

func asksServer(s timedStep) bool {
	return s.Op == testcase.OpOpen || s.Op == testcase.OpEdit || s.Op == testcase.OpRequest
}

// episode starts steps from the workspace as it was, with unsaved edits folded
// into the files.
func (c *cutter) episode(steps []timedStep) *testcase.Case {
	used := usedPaths(steps)
	var opens []testcase.Step
	for _, name := range c.documentsToOpen(used) {
		opens = append(opens, testcase.Step{Op: testcase.OpOpen, Path: name, Language: c.before.Open[name].Language})
		used[name] = true
	}
	names, bytes := c.listing()
	if len(names) <= smallBudget.files && bytes <= smallBudget.bytes {
		for _, name := range names {
			used[name] = true
		}
	}
	c.project.list(names)
	files := c.project.gather(slices.Sorted(maps.Keys(used)))
	return c.newCase(files, opens, c.reopenFromDisk(steps))
}

// reopenFromDisk keeps the steps' meaning where folding has put unsaved text on
// disk: closing such a document brings back what was really there.
func (c *cutter) reopenFromDisk(steps []timedStep) []timedStep {
	var out []timedStep
	written := map[string]bool{}
	for _, s := range steps {
		out = append(out, s)
		doc, open := c.before.Open[s.Path]
		disk, exists := c.before.Disk[s.Path]
		if s.Op == testcase.OpClose && open && !written[s.Path] && (!exists || disk != doc.Text) {
			out = append(out, timedStep{Step: testcase.Step{Op: testcase.OpDisk, ID: -1, Path: s.Path, Text: disk, Delete: !exists}})
		}
		if s.Op == testcase.OpClose || s.Op == testcase.OpSave || s.Op == testcase.OpDisk {
			written[s.Path] = true
		}
	}
	return out
}

// listing returns the workspace's files before the next episode, and their size.
func (c *cutter) listing() (names []string, bytes int) {
	for name, content := range c.before.Disk {
		if !strings.HasPrefix(name, workspace.OutsideDir+"/") {
			names, bytes = append(names, name), bytes+len(content)
		}
	}
	return names, bytes
}

// documentsToOpen returns the open documents that are used and the latest few
// that are not, with the one last worked on at the end.
func (c *cutter) documentsToOpen(used map[string]bool) []string {
	latestFirst := slices.SortedFunc(maps.Keys(c.before.Open), func(a, b string) int {
		return cmp.Compare(c.lastUse[b], c.lastUse[a])
	})
	var names []string
	idle := 0
	for _, name := range latestFirst {
		if !used[name] {
			idle++
		}
		if used[name] || idle <= idleDocuments {
			names = append(names, name)
		}
	}
	slices.Reverse(names)
	return names
}

func usedPaths(steps []timedStep) map[string]bool {
	used := map[string]bool{}
	for _, s := range steps {
		used[s.Path] = true
		testcase.MapHoles(s.Params, func(hole any) any {
			switch h := hole.(type) {
			case testcase.Place:
				used[h.Path] = true
			case testcase.URI:
				used[string(h)] = true
			}
			return hole
		})
	}
	delete(used, "")
	return used
}
