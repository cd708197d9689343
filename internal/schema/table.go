package schema

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:generate go run ./gen table.txt

// tableText has one definition a line, in words parted by spaces. A dash
// stands for a part that is absent.
//
//	request|notification NAME DIRECTION CAPABILITY PARAMS RESULT
//	type NAME = TYPE
//	type NAME { PROPERTY TYPE OPTIONAL? TYPE … }
//	type NAME open|closed BASE VALUE …
//
// A TYPE is a name, a "literal", [] TYPE, map TYPE TYPE, a ( union ),
// a < tuple > or a { structure }.
//
//go:embed table.txt
var tableText string

type table struct {
	methods map[string]*Method
	client  []*Method
	types   map[string]*Type
}

var load = sync.OnceValue(func() *table {
	t := &table{methods: map[string]*Method{}, types: map[string]*Type{}}
	for line := range strings.Lines(tableText) {
		p := parser{t, strings.Fields(line)}
		switch kind := p.next(); kind {
		case "type":
			p.definition()
		case "request", "notification":
			p.method(kind == "notification")
		}
	}
	slices.SortFunc(t.client, func(a, b *Method) int { return cmp.Compare(a.Name, b.Name) })
	return t
})

// named returns the one Type for name. It is a base type until it is defined.
func (t *table) named(name string) *Type {
	if t.types[name] == nil {
		t.types[name] = &Type{Name: name}
	}
	return t.types[name]
}

// A parser reads one line of the table.
type parser struct {
	*table
	words []string
}

func (p *parser) next() string {
	word := p.words[0]
	p.words = p.words[1:]
	return word
}

func (p *parser) accept(word string) bool {
	if p.words[0] != word {
		return false
	}
	p.next()
	return true
}

func (p *parser) method(notification bool) {
	m := &Method{Name: p.next(), Notification: notification}
	if p.next() != "serverToClient" {
		p.client = append(p.client, m)
	}
	if !p.accept("-") {
		m.Capability = p.next()
	}
	m.Params, m.Result = p.typ(), p.typ()
	p.methods[m.Name] = m
}

func (p *parser) definition() {
	t := p.named(p.next())
	switch form := p.next(); form {
	case "=":
		t.Kind, t.Element = Alias, p.typ()
	case "{":
		t.Kind, t.Properties = Structure, p.properties()
	default:
		t.Kind, t.Open, t.Element = Enum, form == "open", p.typ()
		for _, word := range p.words {
			t.Values = append(t.Values, constant(word))
		}
	}
}

func (p *parser) typ() *Type {
	switch word := p.next(); {
	case word == "-":
		return nil
	case word == "[]":
		element := p.typ()
		return &Type{Name: "[]" + element.Name, Kind: Array, Element: element}
	case word == "map":
		key, element := p.typ(), p.typ()
		return &Type{Name: "map[" + key.Name + "]" + element.Name, Kind: Map, Key: key, Element: element}
	case word == "(":
		return p.list(Union, "(", "|", ")")
	case word == "<":
		return p.list(Tuple, "<", ",", ">")
	case word == "{":
		return &Type{Name: "{}", Kind: Structure, Properties: p.properties()}
	case word[0] == '"':
		return &Type{Name: word, Kind: Literal, Values: []any{constant(word)}}
	default:
		return p.named(word)
	}
}

func (p *parser) list(kind Kind, open, separator, end string) *Type {
	var items []*Type
	var names []string
	for !p.accept(end) {
		item := p.typ()
		items, names = append(items, item), append(names, item.Name)
	}
	return &Type{Name: open + strings.Join(names, separator) + end, Kind: kind, Items: items}
}

func (p *parser) properties() (all []Property) {
	for !p.accept("}") {
		name, optional := strings.CutSuffix(p.next(), "?")
		all = append(all, Property{Name: name, Type: p.typ(), Optional: optional})
	}
	return all
}

func constant(word string) any {
	if n, err := strconv.Atoi(word); err == nil {
		return n
	}
	return strings.Trim(word, `"`)
}
