package redact

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/recorder"
)

// A redactor holds all that is known of one session.
type redactor struct {
	provenance
	known
	patterns []*regexp.Regexp
	// byForms and byKnown remember searches, as sessions repeat themselves.
	byForms, byKnown [logged + 1]map[string][]span
	// texts holds what each revision carries, if that has masks.
	texts map[*revision]string
	// stages holds the values that secrets had on their way, and partials their words.
	stages, partials map[string]bool
	// firstTyped is the first event whose edit is masked.
	firstTyped int
	// hidden holds all such events.
	hidden map[int]bool
	counts map[Redaction]int
}

func newRedactor(opts Options) *redactor {
	x := &redactor{
		patterns: opts.Patterns, texts: map[*revision]string{}, stages: map[string]bool{}, partials: map[string]bool{},
		firstTyped: math.MaxInt, hidden: map[int]bool{}, counts: map[Redaction]int{},
	}
	for m := range x.byForms {
		x.byForms[m], x.byKnown[m] = map[string][]span{}, map[string][]span{}
	}
	for _, name := range opts.Names {
		x.addName(name)
	}
	for _, home := range opts.Homes {
		x.addHome(home)
	}
	return x
}

// Session returns a session as it may be shared, and what was masked in it. The result
// depends on nothing but the arguments.
func Session(header recorder.Header, events []recorder.Event, opts Options) (recorder.Header, []recorder.Event, []Redaction) {
	x := newRedactor(opts)
	x.history = newHistory(events)
	x.coverByForm()
	x.visit(header, events, func(t piece) string { x.learn(t); return t.text })
	x.coverKnown()
	if slices.ContainsFunc(x.mask, func(c byte) bool { return c != 0 }) {
		x.coverDeleted()
		x.maskDocuments()
	}
	for i, e := range events { // Edits that fit no document are keystrokes too.
		if e.Kind == recorder.Client && x.hasUnchecked(i, e) {
			x.firstTyped = min(x.firstTyped, i)
			break
		}
	}
	header, events = x.visit(header, events, x.redact)
	return header, events, x.report()
}

// Texts masks texts that belong together and are no session, such as a server's log.
func Texts(opts Options, texts ...*string) {
	x := newRedactor(opts)
	for _, s := range texts {
		x.learn(piece{text: *s, mode: logged, machine: true})
	}
	for _, s := range texts {
		*s = x.redact(piece{text: *s, mode: logged})
	}
}

// forms returns what the rules find in a piece.
func (x *redactor) forms(t piece) []span {
	spans, ok := x.byForms[t.mode][t.text]
	if !ok {
		spans = search(t.text, byForm(x.patterns, t.mode))
		x.byForms[t.mode][t.text] = spans
	}
	strength, ofFlag := rate(t.name), flagName(t.name) != ""
	if ofFlag && strength > harmless {
		strength = min(strength+1, strong) // No flag takes a lexer's token.
	}
	if strength.holds(t.text) && (!ofFlag || flagName(t.text) == "") {
		return append(slices.Clip(spans), span{end: len(t.text), kind: Password, value: t.text})
	}
	return spans
}

func (x *redactor) learn(t piece) {
	if t.revision != nil || t.text == "" {
		return
	}
	spans := x.forms(t)
	for i, p := range spans {
		// A log or a reply mixes code with quotes of its own, which mislead the rules.
		if !x.stages[p.value] && !p.open && (t.mode == prose || p.kind == Pattern || !strings.ContainsAny(p.value, "\"'`{}")) {
			x.addSecrets(spans[i : i+1])
		}
	}
	if t.machine {
		x.sight(t.text, spans)
		if slices.Contains([]string{"user", "username", "logname", "host", "hostname"}, strings.TrimLeft(lowerASCII(t.name), "-")) {
			x.addName(t.text)
		}
	}
}

func (x *redactor) redact(t piece) string {
	switch {
	case t.revision != nil:
		return cmp.Or(x.texts[t.revision], t.text)
	case t.hide == Log:
		x.count(t.hide, t.where)
		return "(withheld)"
	case t.hide != "":
		x.count(t.hide, t.where)
		return maskOf(t.text)
	}
	spans, ok := x.byKnown[t.mode][t.text]
	if !ok {
		spans = search(t.text, x.finder(t.mode))
		x.byKnown[t.mode][t.text] = spans
	}
	spans = slices.Concat(x.forms(t), spans)
	if t.event >= x.firstTyped && len(x.partials) > 0 && !t.protocol && !strings.HasPrefix(t.text, "file:") && !strings.HasPrefix(t.text, "/") {
		spans = append(spans, search(t.text, x.findPartials)...)
	}
	return apply(t.text, spans, func(kind Kind) { x.count(kind, t.where) })
}

func (x *redactor) count(kind Kind, where string) {
	if kind != marker {
		x.counts[Redaction{Kind: kind, Where: where}]++
	}
}

// report lists the counts, under names that are masked themselves.
func (x *redactor) report() (all []Redaction) {
	for r, count := range maps.Clone(x.counts) {
		all = append(all, Redaction{r.Kind, x.redact(piece{text: r.Where}), count})
	}
	slices.SortFunc(all, func(a, b Redaction) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Where, b.Where), a.Count-b.Count)
	})
	return all
}
