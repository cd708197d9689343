package logimport

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// The weights of evidence that a message belongs to a run. Each is more than a
// few of the next.
const (
	proof  = 100 // the protocol's own bookkeeping
	strong = 30
	weak   = 10
	faint  = 3
)

// copySpan is how many messages apart the copies of a notification can be.
const copySpan = 8

func when(condition bool, weight int) int {
	if condition {
		return weight
	}
	return 0
}

// admits reports whether e can be a message of r at all.
func (r *run) admits(e *entry) bool {
	_, waiting := r.waiting[e.call()]
	switch {
	case e.Method == initialize:
		return r.format.twoFiles && r.sent == 0 // The server's half came first.
	case e.IsResponse():
		return waiting || !r.ended || r.format.twoFiles
	case !e.fromClient():
		return true
	case r.ended:
		n, _ := e.number() // A timer can still fire for a server that has left.
		return e.Method == didClose || e.IsRequest() && e.name != "" && e.name == r.name && n == r.lastID[true]+1
	case e.IsRequest():
		n, numbered := e.number()
		last, counted := r.lastID[true]
		if !numbered || !counted || !r.format.counts || n == last+1 {
			return true
		}
		return n > last && (e.name == "" || r.name == "" || e.name == r.name)
	}
	// The same text again is the copy for another server.
	repeated := r.format.shared && r.documents[e.URI] != nil && r.lastSent[e.Method].hash == hash(e.body)
	return !repeated || e.Method != didOpen && e.Method != didChange
}

// affinity weighs the evidence that e is a message of r. Neovim's log needs
// this: it says what was sent, but not to whom.
func (r *run) affinity(e *entry, ahead []*entry) int {
	score := -when(r.stale, strong) - when(r.closed, strong) - when(r.ended, 2*strong)
	switch {
	case e.IsResponse():
		return score + r.awaits(e, ahead)
	case !e.fromClient():
		return score + r.speaks(e)
	case r.phase == greeting:
		return score - 2*proof
	case e.IsRequest():
		return score + r.isAsked(e) + when(r.documents[e.URI] != nil, 2*weak)
	}
	if last := r.lastSent[e.Method]; last.hash == hash(e.body) && e.tick-last.tick <= copySpan && e.Method != didOpen && e.Method != didClose {
		score -= 2 * proof // This is the copy for another.
	}
	// A server is sent its changes before any other notification.
	if doc := r.documents[e.URI]; doc != nil && len(doc.owed) > 0 && e.Method != didChange {
		score -= weak
	}
	switch e.Method {
	case "initialized":
		return score + when(r.phase == greeted, proof)
	case "exit":
		_, unanswered := r.waiting[r.lastCall()]
		return score + when(r.phase == stopping, proof) - when(unanswered, weak)
	case "$/cancelRequest":
		_, waiting := r.waiting[callKey{true, clip(string(e.Target))}]
		return score + when(waiting, proof) + when(r.isAskedNext(ahead), faint)
	case didOpen:
		return score + r.opens(e)
	case didChange:
		return score + r.changes(e, ahead)
	case didSave:
		score -= when(r.ignoresSaves, 2*proof)
	case didClose:
		// Neovim closes a server's documents as soon as it has exited.
		score += when(r.ended && (e.when.clock-r.clock.last.clock).Abs() < 5*time.Second, proof)
	}
	return score + when(r.documents[e.URI] != nil, proof) + when(r.phase == opening, 3*weak)
}

func (r *run) lastCall() callKey { return callKey{true, strconv.Itoa(r.lastID[true])} }

func (r *run) isAsked(e *entry) int {
	n, _ := e.number()
	skipped := min(max(n-r.lastID[true]-1, 0), weak)
	return when(n == r.lastID[true]+1, proof) - skipped + when(e.name != "" && e.name == r.name, 2*strong)
}

// isAskedNext reports whether the next entry is a request for r. Before one, the
// editor flushes its changes and cancels the request that it replaces.
func (r *run) isAskedNext(ahead []*entry) bool {
	if len(ahead) == 0 || !ahead[0].asks() {
		return false
	}
	n, _ := ahead[0].number()
	return n == r.lastID[true]+1 && (ahead[0].name == "" || r.name == "" || ahead[0].name == r.name)
}

func (r *run) awaits(e *entry, ahead []*entry) int {
	asked, waiting := r.waiting[e.call()]
	if !waiting {
		return 0
	}
	score := proof + when(answers(asked.method, &e.message), 2*weak) + when(r.traits[responseStyle(asked.method, e.Result)], faint)
	if asked.method != initialize || len(r.command) == 0 {
		return score
	}
	program := preset.ProgramName(unwrap(r.command))
	title := serverTitle(e.Result)
	score += when(resembles(title, program), 2*weak) - when(title == "" && namesItself(program), weak)
	if i := slices.IndexFunc(ahead, func(e *entry) bool { return e.kind == nameEntry }); i >= 0 {
		score += when(resembles(ahead[i].name, program), weak)
	}
	return score
}

func (r *run) opens(e *entry) int {
	language := e.TextDocument.LanguageID
	served := r.identity().languages
	_, inside := workspace.Relative(r.root, e.URI)
	return when(r.traits[hash(language)] || slices.Contains(served, language), 2*weak) -
		when(len(served) > 0 && !slices.Contains(served, language), 2*proof) +
		when(inside, strong+faint) + when(r.root == "", 2*weak) +
		when(r.phase == opening, strong) - when(r.phase == stopping, 2*strong) - when(r.documents[e.URI] != nil, proof)
}

// speaks weighs a server's request or notification, which has only circumstantial
// evidence. A mistake here costs little: these messages are not replayed.
func (r *run) speaks(e *entry) int {
	score := when(r.knows(e.URI), 2*weak)
	for _, trait := range e.traits() {
		score += when(r.traits[hash(trait)], weak)
	}
	if word := r.identity().word; len(word) > 3 {
		score += when(strings.Contains(strings.ToLower(string(e.Params[:min(len(e.Params), 4*headSize)])), word), weak+faint)
	}
	if n, numbered := e.number(); numbered {
		last, counted := r.lastID[false]
		score += when(counted && n == last+1 || !counted && n <= 1, 2*weak)
	}
	return score
}

// responseStyle is a hash of the members with which a server answers a method.
func responseStyle(method string, result []byte) uint64 {
	var object map[string]json.RawMessage
	if len(result) < 8*headSize {
		_ = json.Unmarshal(result, &object) // Anything else has no members.
	}
	return hash(method + strings.Join(slices.Sorted(maps.Keys(object)), " "))
}

// outputStyle is a hash of how a piece of stderr starts, whatever its digits.
func outputStyle(text string) uint64 {
	return hash(strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return '0'
		}
		return r
	}, text[:min(len(text), 6)]))
}

// traits returns the words of a server's message that its next ones may repeat.
func (e *entry) traits() (words []string) {
	if e.IsResponse() {
		return nil
	}
	if e.Token != nil {
		words = append(words, string(e.Token))
	}
	if len(e.Diagnostics) > 0 {
		words = append(words, "source "+e.Diagnostics[0].Source)
	}
	return append(words, e.Method)
}
