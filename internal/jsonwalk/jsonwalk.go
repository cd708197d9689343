// Package jsonwalk finds or rewrites the strings of a JSON text, and keeps every other
// byte: the order of members, repeated members, and the spelling of numbers.
package jsonwalk

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode/utf8"
)

// A Place says where a string is. It is valid during one call.
type Place struct {
	// Path holds the names of the members around it, the outermost first.
	Path []string
	// Key is set for a member's name, and Number for a number.
	Key, Number bool
	// Before is the previous string value in the same array or object.
	Before string
}

// Member returns the name of the innermost member, or "".
func (p *Place) Member() string {
	if len(p.Path) == 0 {
		return ""
	}
	return p.Path[len(p.Path)-1]
}

// Is reports whether the place is a value at exactly this path.
func (p *Place) Is(path ...string) bool { return !p.Key && slices.Equal(p.Path, path) }

// Under reports whether any member around the place has one of the names.
func (p *Place) Under(names ...string) bool {
	return slices.ContainsFunc(p.Path, func(name string) bool { return slices.Contains(names, name) })
}

type level struct {
	object, named bool
	before        string
}

// Rewrite replaces each key, string and number of valid JSON with what f returns. A
// changed number becomes a string. If nothing changes, the result is raw itself.
func Rewrite(raw []byte, f func(at *Place, s string) string) []byte {
	var out []byte
	var at Place
	levels, copied := []level{{}}, 0
	for i := 0; i < len(raw); i++ {
		top := &levels[len(levels)-1]
		switch c := raw[i]; {
		case c == '{' || c == '[':
			levels = append(levels, level{object: c == '{'})
		case c == ',' || c == '}' || c == ']':
			if top.named {
				at.Path, top.named = at.Path[:len(at.Path)-1], false
			}
			if c != ',' && len(levels) > 1 {
				levels = levels[:len(levels)-1]
			}
		case c == '"' || c == '-' || '0' <= c && c <= '9':
			s, size := scalar(raw[i:])
			at.Key, at.Number, at.Before = top.object && !top.named, c != '"', top.before
			if changed := f(&at, s); changed != s {
				out, copied = append(append(out, raw[copied:i]...), Marshal(changed)...), i+size
			}
			if i += size - 1; at.Key {
				at.Path, top.named = append(at.Path, s), true
			} else if !at.Number {
				top.before = s
			}
		}
	}
	if out == nil {
		return raw
	}
	return append(out, raw[copied:]...)
}

// scalar reads the string or number that raw starts with.
func scalar(raw []byte) (s string, size int) {
	if raw[0] != '"' {
		size = len(raw) - len(bytes.TrimLeft(raw, "0123456789+-.eE"))
		return string(raw[:size]), size
	}
	end := closingQuote(raw, 0)
	if end < 0 {
		return "", len(raw)
	}
	if utf8.Valid(raw[1:end]) {
		return String{Quoted: raw[:end+1]}.Text(), end + 1
	}
	_ = json.Unmarshal(raw[:end+1], &s) // The whole is valid.
	return s, end + 1
}

// Marshal returns a decoded value as JSON on one line, with <, > and & as they are.
func Marshal(v any) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // What was decoded can be encoded.
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
