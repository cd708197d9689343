package grammar

import (
	"errors"
	"fmt"
	"path"
	"regexp/syntax"
	"strconv"
	"strings"
)

// Tables and dialects share one notation, a statement to a line:
//
//	name := body        a rule that makes a node
//	name = body         a hidden rule; in a dialect, a new body for any rule
//	glob ~ old ==> new  replace text in the bodies of rules
//	rare name...        choose these rules less often
//	# comment
//
// A body is made of:
//
//	name  "literal"  ~"pattern"  (a | b)  [optional]  {any}  {some}+
//	x@kind  x@"token"   x as a node of another kind
//	"\n"                start a line, unless at the start of one
//	^                   no space here
//	>  <                indent and dedent
//	!                   nothing: never take this alternative

// build makes a grammar from a table and a dialect.
func build(table, dialect string) (*Grammar, error) {
	g := &Grammar{rules: map[string]*rule{}, kinds: map[string][]*Expr{}}
	bodies := map[string]string{}
	for line := range strings.Lines(table + dialect) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := g.apply(line, bodies); err != nil {
			return nil, fmt.Errorf("%w in %q", err, line)
		}
	}
	return g, g.analyze()
}

// apply carries out one statement. Bodies holds the text of each rule so far.
func (g *Grammar) apply(line string, bodies map[string]string) error {
	name, rest, _ := strings.Cut(line, " ")
	if name == "rare" {
		for name := range strings.FieldsSeq(rest) {
			if g.rules[name] == nil {
				return fmt.Errorf("no rule %s", name)
			}
			g.rules[name].rare = true
		}
		return nil
	}
	sign, body, _ := strings.Cut(rest, " ")
	if sign != "~" {
		return g.define(name, sign == ":=", body, bodies)
	}
	old, replacement, _ := strings.Cut(body, " ==>")
	found := false
	for candidate, body := range bodies {
		if ok, _ := path.Match(name, candidate); ok && strings.Contains(body, old) {
			found = true
			if err := g.define(candidate, false, strings.ReplaceAll(body, old, strings.TrimSpace(replacement)), bodies); err != nil {
				return err
			}
		}
	}
	if !found {
		return errors.New("nothing to replace")
	}
	return nil
}

// define sets the body of a rule. Only a new rule takes its visibility from here.
func (g *Grammar) define(name string, visible bool, body string, bodies map[string]string) error {
	r := reader{rest: body}
	e := r.choice("")
	if r.err != nil {
		return r.err
	}
	bodies[name] = body
	target := g.rules[name]
	if target == nil {
		target = &rule{name: name, visible: visible}
		g.rules[name] = target
	}
	if target.original == nil {
		target.original = target.body
	}
	target.body = e
	return nil
}

// A reader parses a body. It stops at the first error.
type reader struct {
	rest string
	err  error
}

var marks = map[byte]op{'^': opGlue, '>': opIndent, '<': opDedent, '!': opNever}

func (r *reader) take(prefix string) (ok bool) {
	r.rest, ok = strings.CutPrefix(r.rest, prefix)
	return ok
}

func (r *reader) fail() {
	if r.err == nil {
		r.err = fmt.Errorf("bad syntax at %q", r.rest)
	}
	r.rest = ""
}

// choice reads alternatives up to a closing bracket, or to the end if that is "".
func (r *reader) choice(closer string) *Expr {
	alternatives := []*Expr{r.sequence()}
	for r.take("|") {
		alternatives = append(alternatives, r.sequence())
	}
	if !r.take(closer) || closer == "" && r.rest != "" {
		r.fail()
	}
	return group(opChoice, alternatives)
}

func (r *reader) sequence() *Expr {
	var parts []*Expr
	for {
		r.rest = strings.TrimLeft(r.rest, " ")
		if r.rest == "" || strings.Contains("|)]}", r.rest[:1]) {
			return group(opSequence, parts)
		}
		e := r.term()
		if r.take(`@`) {
			e = &Expr{op: opAlias, parts: []*Expr{e}, named: !strings.HasPrefix(r.rest, `"`)}
			if e.named {
				e.text = r.name()
			} else {
				e.text = r.quoted()
			}
		}
		parts = append(parts, e)
	}
}

func group(op op, parts []*Expr) *Expr {
	if len(parts) == 1 {
		return parts[0]
	}
	return &Expr{op: op, parts: parts}
}

func (r *reader) term() *Expr {
	if op, ok := marks[r.rest[0]]; ok {
		r.rest = r.rest[1:]
		return &Expr{op: op}
	}
	switch {
	case r.take("("):
		return r.choice(")")
	case r.take("["):
		return &Expr{op: opOptional, parts: []*Expr{r.choice("]")}}
	case r.take("{"):
		body := r.choice("}")
		return &Expr{op: opRepeat, parts: []*Expr{body}, once: r.take("+")}
	case r.take(`"\n"`):
		return &Expr{op: opNewline}
	case r.take("~"):
		pattern, err := syntax.Parse(r.quoted(), syntax.Perl)
		if err != nil {
			r.err = err
		}
		return &Expr{op: opPattern, pattern: pattern}
	case r.rest[0] == '"':
		return &Expr{op: opLiteral, text: r.quoted()}
	}
	return &Expr{op: opRule, text: r.name()}
}

func (r *reader) quoted() string {
	quoted, err := strconv.QuotedPrefix(r.rest)
	if err != nil {
		r.fail()
		return ""
	}
	r.take(quoted)
	s, _ := strconv.Unquote(quoted)
	return s
}

func (r *reader) name() string {
	end := strings.IndexAny(r.rest+" ", " |)]}@")
	name := r.rest[:end]
	if r.take(name); name == "" {
		r.fail()
	}
	return name
}
