package logimport

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	luaName = regexp.MustCompile(`^(?:[A-Za-z_]\w*|<metatable>)\s*=`)
	luaWord = regexp.MustCompile(`^(?:vim\.empty_dict\(\)|[\w.+-]+)`)
)

// A luaReader turns what vim.inspect prints into the JSON that Neovim makes of
// the same value.
type luaReader struct {
	in  string
	out []byte
	// shared holds the tables printed as <1>{…}, which later appear as <table 1>.
	shared  map[string][]byte
	spent   int
	depth   int
	problem loss
}

// luaValues returns the values on a line, as far as they can be read.
func luaValues(line string) (values []json.RawMessage, problem loss) {
	r := luaReader{in: line}
	for r.space(); r.in != "" && len(values) < 8; r.space() {
		r.out, r.shared = nil, map[string][]byte{}
		if r.value(); r.problem != "" {
			break
		}
		values = append(values, r.out)
	}
	return values, r.problem
}

func (r *luaReader) space() { r.in = strings.TrimLeft(r.in, " \t\u00a0") }

func (r *luaReader) accept(prefix string) (ok bool) {
	r.space()
	r.in, ok = strings.CutPrefix(r.in, prefix)
	return ok
}

func (r *luaReader) fail(why loss) {
	if r.in = ""; r.problem == "" {
		r.problem = why
	}
}

func (r *luaReader) value() {
	switch r.space(); {
	case r.in == "":
		r.fail(cutOff)
	case r.depth > maxDepth:
		r.fail(tooDeep)
	case r.in[0] == '"' || r.in[0] == '\'':
		r.quoted()
	case r.in[0] == '{':
		r.table()
	case r.in[0] == '<':
		r.reference()
	default:
		r.word()
	}
}

func (r *luaReader) word() {
	word := luaWord.FindString(head(r.in))
	r.in = r.in[len(word):]
	switch word {
	case "nil", "vim.NIL", "inf", "-inf", "nan", "-nan":
		word = "null"
	case "vim.empty_dict()":
		word = "{}"
	}
	if r.out = append(r.out, word...); !json.Valid([]byte(word)) {
		r.fail(cutOff)
	}
}

// reference reads <1>{…}, <table 1>, or something such as <function 1> that JSON
// cannot hold.
func (r *luaReader) reference() {
	label, _, ok := strings.Cut(head(r.in)[1:], ">")
	if !ok {
		r.fail(cutOff)
		return
	}
	r.in = r.in[len(label)+2:]
	start := len(r.out)
	if _, err := strconv.Atoi(label); err == nil {
		r.depth++
		r.value()
		r.depth--
		r.shared["table "+label] = append([]byte(nil), r.out[start:]...)
	} else if known := r.shared[label]; known != nil {
		r.out = append(r.out, known...)
	} else {
		r.out = append(r.out, "null"...)
	}
	// References to references grow exponentially.
	if r.spent += len(r.out) - start; r.spent > maxMessage {
		r.fail(tooLarge)
	}
}

// table writes a list if there are no keys. An empty table is a list too, unless
// it has a metatable, as vim.empty_dict() has in old releases.
func (r *luaReader) table() {
	r.in = r.in[1:]
	r.depth++
	start := len(r.out)
	r.out = append(r.out, '[')
	items, members, meta := 0, 0, false
	for r.problem == "" && !r.accept("}") {
		before := len(r.out)
		if items+members > 0 {
			r.out = append(r.out, ',')
		}
		key := r.key()
		r.value()
		switch {
		case key == "" && members > 0:
			r.fail(cutOff) // Items are printed before keys.
		case key == "":
			items++
		case key == "<metatable>" || items > 0:
			r.out, meta = r.out[:before], true
		default:
			members++
		}
		if !r.accept(",") && !strings.HasPrefix(r.in, "}") {
			r.fail(cutOff)
		}
	}
	r.depth--
	if items == 0 && (members > 0 || meta) {
		r.out[start] = '{'
		r.out = append(r.out, '}')
	} else {
		r.out = append(r.out, ']')
	}
}

// key writes the key that comes next, if one does, and returns it as printed.
func (r *luaReader) key() string {
	if name := luaName.FindString(head(r.in)); name != "" {
		r.in = r.in[len(name):]
		name = strings.TrimRight(name, "= \t\r\n\f")
		r.out = append(append(append(r.out, '"'), name...), '"', ':')
		return name
	}
	if !r.accept("[") {
		return ""
	}
	start := len(r.out)
	if r.value(); !r.accept("]") || !r.accept("=") {
		r.fail(cutOff)
		return ""
	}
	key := string(r.out[start:])
	if key[0] != '"' {
		r.out = strconv.AppendQuote(r.out[:start], head(key))
	}
	r.out = append(r.out, ':')
	return key
}

func (r *luaReader) quoted() {
	quote := r.in[0]
	r.out = append(r.out, '"')
	for i := 1; i < len(r.in); i++ {
		c := r.in[i]
		if c == quote {
			r.in, r.out = r.in[i+1:], append(r.out, '"')
			return
		}
		if c == '\\' && i+1 < len(r.in) {
			var size int
			c, size = unescape(r.in[i+1:])
			i += size
		}
		switch {
		case c == '"' || c == '\\':
			r.out = append(r.out, '\\', c)
		case c == '\n':
			r.out = append(r.out, `\n`...)
		case c == '\t':
			r.out = append(r.out, `\t`...)
		case c < ' ':
			r.out = fmt.Appendf(r.out, `\u%04x`, c)
		default:
			r.out = append(r.out, c)
		}
	}
	r.fail(cutOff)
}

// unescape reads what follows a backslash: a letter, or up to three decimal digits.
func unescape(s string) (c byte, size int) {
	if i := strings.IndexByte("abfnrtv", s[0]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i], 1
	}
	for ; size < min(3, len(s)) && s[size] >= '0' && s[size] <= '9'; size++ {
		c = c*10 + s[size] - '0'
	}
	if size == 0 {
		return s[0], 1
	}
	return c, size
}
