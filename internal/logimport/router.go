package logimport

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	// lookahead is how many later entries are known when one is routed. The copies of
	// one change for several servers can be a burst of typing apart.
	lookahead = 256
)

// A channel is one sequence of lines: a file, or a server's stderr within it.
type channel struct {
	log *logFile
	// last got the last message, and gets the text that follows.
	last *run
	// held is text that waits for its run's first message.
	held []*entry
}

// A router gives each entry to the run that it belongs to.
type router struct {
	writer
	runs      []*run
	ahead     []*entry
	aheadSize int
	// tick counts routed messages.
	tick int
	done []Session
	// err is the first failure to write, after which nothing is routed.
	err error
}

func (e *entry) size() int { return len(e.body) + len(e.text) }

func (r *router) push(e *entry) {
	r.ahead, r.aheadSize = append(r.ahead, e), r.aheadSize+e.size()
	for len(r.ahead) > lookahead || r.aheadSize > maxMessage {
		r.step()
	}
}

func (r *router) drain() {
	for len(r.ahead) > 0 {
		r.step()
	}
}

func (r *router) step() {
	e := r.ahead[0]
	r.ahead[0] = nil
	r.ahead, r.aheadSize = r.ahead[1:], r.aheadSize-e.size()
	if r.err != nil {
		return
	}
	if e.format != nil {
		e.channel.log.tally(e.format)
	}
	switch e.kind {
	case messageEntry:
		r.message(e)
	case textEntry, bannerEntry:
		r.text(e)
	case lostEntry, bodilessEntry:
		r.lost(e)
	case editorEntry:
		for _, run := range r.peers(e) {
			run.stale = true
		}
	case nameEntry:
		if run := latest(r.peers(e), func(run *run) int { return run.greetedAt }); run != nil && run.name == "" {
			run.name = e.name
		}
	case closedEntry:
		if run := e.channel.last; run != nil {
			run.closed = true
		}
	case exitEntry:
		r.exit(e)
	}
}

// peers returns the runs that are logged in the same way and place as e.
func (r *router) peers(e *entry) (runs []*run) {
	for _, run := range r.runs {
		if e.format != nil && run.format.name == e.format.name && (run.channel == e.channel || e.format.twoFiles) {
			runs = append(runs, run)
		}
	}
	return runs
}

// latest returns the run with the highest tick, or nil if none has one.
func latest(runs []*run, tick func(*run) int) (best *run) {
	for _, run := range runs {
		if tick(run) > 0 && (best == nil || tick(run) > tick(best)) {
			best = run
		}
	}
	return best
}

func lastActive(run *run) int { return run.activeAt }

func isLive(run *run) bool { return !run.ended }

func (r *router) message(e *entry) {
	r.tick++
	e.tick = r.tick
	e.channel.log.tally(e.format).messages++
	peers := r.peers(e)
	run := r.choose(e, peers)
	if run == nil {
		if run = r.start(e, peers); run == nil {
			return
		}
	}
	for _, held := range e.channel.held {
		run.output(held)
	}
	e.channel.held, e.channel.last = nil, run
	run.take(e, peers)
	run.learnName(e, peers, r.ahead)
	r.findTwin(run, e)
}

func (r *router) choose(e *entry, peers []*run) (best *run) {
	peers = slices.DeleteFunc(slices.Clone(peers), func(run *run) bool { return !run.admits(e) || run.isForAnother(e, r.ahead) })
	if len(peers) == 1 {
		return peers[0]
	}
	// Among equals, the first to ask is the first to be answered, and anything
	// else continues what happened last.
	slices.SortStableFunc(peers, func(a, b *run) int {
		if e.IsResponse() {
			return cmp.Compare(a.waiting[e.call()].tick, b.waiting[e.call()].tick)
		}
		return cmp.Compare(b.activeAt, a.activeAt)
	})
	most := math.MinInt
	for _, run := range peers {
		if score := run.affinity(e, r.ahead); score > most {
			best, most = run, score
		}
	}
	return best
}

func (r *router) start(e *entry, peers []*run) *run {
	// Every open run is weighed for every message, and a log can span months.
	r.finish(func(run *run) bool { return run.ended && r.tick-run.activeAt > lookahead && run.turns > 0 })
	if len(r.runs) == maxRuns {
		idlest := latest(r.runs, func(run *run) int {
			if run.ended || run.closed {
				return 2*r.tick - run.activeAt
			}
			return r.tick - run.activeAt
		})
		r.finish(func(run *run) bool { return run == idlest })
	}
	spool, err := newSpool(r.dir)
	if r.err = cmp.Or(r.err, err); err != nil {
		return nil
	}
	run := newRun(e, spool)
	for _, earlier := range peers {
		earlier.stale = earlier.stale || e.Method == initialize && run.replaces(earlier)
		if len(run.command) > 0 && slices.Equal(unwrap(run.command), unwrap(earlier.command)) {
			run.traits = maps.Clone(earlier.traits)
		}
	}
	r.runs = append(r.runs, run)
	return run
}

// findTwin notices an editor and its server logging the same messages to one place.
func (r *router) findTwin(run *run, e *entry) {
	mark, ok := run.mark(e)
	for _, other := range slices.Backward(r.runs) {
		opposite := run.format.counts && other.format.server != "" || other.format.counts && run.format.server != ""
		if ok && opposite && other.twin == nil && !other.ended && other.marks[mark] {
			run.twin, other.twin = other, run
			return
		}
	}
}

// finish writes the sessions of the chosen runs.
func (r *router) finish(chosen func(*run) bool) {
	r.runs = slices.DeleteFunc(r.runs, func(run *run) bool {
		if !chosen(run) {
			return false
		}
		if r.err == nil && !run.outdone() {
			var session Session
			if session, r.err = r.write(run); r.err == nil {
				r.done = append(r.done, session)
			}
		}
		run.finished = true
		run.spool.remove()
		return true
	})
}

func (r *router) discard() {
	for _, run := range r.runs {
		run.spool.remove()
	}
}

// sessions returns what was written, each once, in the order of the logs.
func (r *router) sessions() []Session {
	seen := map[string]bool{}
	list := slices.DeleteFunc(append([]Session{}, r.done...), func(s Session) bool {
		repeated := seen[s.Path]
		seen[s.Path] = true
		return repeated
	})
	slices.SortFunc(list, func(a, b Session) int { return cmp.Compare(a.order, b.order) })
	return list
}
