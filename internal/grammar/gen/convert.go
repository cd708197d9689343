package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A rule is a node of grammar.json.
type rule struct {
	Type    string
	Name    string
	Value   any // a precedence's is a number
	Named   bool
	Content *rule
	Members []*rule
}

// convert returns a grammar in the notation that package grammar reads.
func convert(data []byte) (string, error) {
	var g struct {
		Rules              map[string]*rule
		Externals          []*rule
		Inline, Supertypes []string
	}
	if err := json.Unmarshal(data, &g); err != nil {
		return "", err
	}
	bodies := map[string]string{}
	for _, r := range g.Externals {
		if r.Type == "SYMBOL" {
			bodies[r.Name] = "!"
		}
	}
	for name, r := range g.Rules {
		bodies[name] = r.notation()
	}
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(bodies)) {
		sign := ":="
		if name[0] == '_' || slices.Contains(g.Inline, name) || slices.Contains(g.Supertypes, name) {
			sign = "="
		}
		fmt.Fprintln(&table, name, sign, bodies[name])
	}
	return table.String(), nil
}

func (r *rule) value() string { return fmt.Sprint(r.Value) }

func (r *rule) join(spell func(*rule) string, separator string) string {
	var parts []string
	for _, m := range r.Members {
		parts = append(parts, spell(m))
	}
	return strings.Join(parts, separator)
}

func (r *rule) notation() string {
	switch r.Type {
	case "BLANK":
		return "()"
	case "SYMBOL":
		return r.Name
	case "STRING":
		return strconv.Quote(r.value())
	case "PATTERN", "TOKEN":
		return r.token()
	case "IMMEDIATE_TOKEN":
		return "^ " + r.token()
	case "SEQ":
		return r.join((*rule).notation, " ")
	case "CHOICE":
		if len(r.Members) == 2 && r.Members[1].Type == "BLANK" {
			return "[" + r.Members[0].notation() + "]"
		}
		return "(" + r.join((*rule).notation, " | ") + ")"
	case "REPEAT":
		return "{" + r.Content.notation() + "}"
	case "REPEAT1":
		return "{" + r.Content.notation() + "}+"
	case "ALIAS":
		name := r.value()
		if !r.Named {
			name = strconv.Quote(name)
		}
		if r.Content.Type == "SYMBOL" {
			return r.Content.Name + "@" + name
		}
		return "(" + r.Content.notation() + ")@" + name
	}
	return r.Content.notation() // a field or a precedence
}

// token spells a rule that the lexer matches as a whole.
func (r *rule) token() string {
	for r.Content != nil && !strings.HasPrefix(r.Type, "REPEAT") {
		r = r.Content
	}
	if r.Type == "STRING" {
		return r.notation()
	}
	if r.Type == "PATTERN" && (r.value() == `\n` || r.value() == `\r?\n`) {
		return `"\n"`
	}
	return "~" + strconv.Quote(r.pattern())
}

var (
	unicodeEscape = regexp.MustCompile(`\\\\|\\u[0-9a-fA-F]{4}`)
	classNames    = strings.NewReplacer(`\p{XID_Start}`, `\pL`, `\p{XID_Continue}`, `\pL\d`, `\p{Control}`, `\p{Cc}`)
)

// pattern spells a token as a Go regular expression.
func (r *rule) pattern() string {
	switch r.Type {
	case "BLANK":
		return ""
	case "STRING":
		return regexp.QuoteMeta(r.value())
	case "PATTERN":
		return "(?:" + unicodeEscape.ReplaceAllStringFunc(classNames.Replace(r.value()), func(s string) string {
			if digits, ok := strings.CutPrefix(s, `\u`); ok {
				return `\x{` + digits + `}`
			}
			return s
		}) + ")"
	case "SEQ":
		return r.join((*rule).pattern, "")
	case "CHOICE":
		return "(?:" + r.join((*rule).pattern, "|") + ")"
	case "REPEAT":
		return "(?:" + r.Content.pattern() + ")*"
	case "REPEAT1":
		return "(?:" + r.Content.pattern() + ")+"
	}
	return r.Content.pattern()
}
