package logimport

import "strings"

const noBreakSpace = "\u00a0"

// A body collects a JSON or Lua value from one line or several. It ends where
// its brackets close, whatever length a header gave: pasting changes line ends.
type body struct {
	lua      bool
	data     []byte
	size     int
	depth    int
	problem  loss
	finished bool
}

// add takes a line and returns what follows the value. A Lua line is a list of
// values, so it is taken whole.
func (b *body) add(line string) (rest string) {
	var quote byte
	end := len(line)
	var spaces []int // Web pages keep their layout with no-break spaces.
	for i := 0; i < end; i++ {
		switch c := line[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' && b.lua:
			quote = c
		case c == noBreakSpace[0] && strings.HasPrefix(line[i:], noBreakSpace):
			spaces = append(spaces, i)
		case c == '{' || c == '[':
			if b.depth++; b.depth > maxDepth {
				b.problem = tooDeep
			}
		case c == '}' || c == ']':
			if b.depth--; b.depth <= 0 && !b.lua {
				end = i + 1
			}
		}
	}
	if b.size += end; b.size > maxMessage {
		b.problem, b.data = tooLarge, nil
	} else if b.data == nil {
		b.data = []byte(line[:end])
	} else if end > 0 {
		b.data = append(append(b.data, ' '), line[:end]...)
	}
	for _, at := range spaces[:when(b.data != nil, len(spaces))] {
		copy(b.data[len(b.data)-end+at:], "  ")
	}
	if quote != 0 && b.problem == "" {
		b.problem = cutOff // No string of either kind spans lines.
	}
	b.finished = b.depth <= 0 || quote != 0
	return line[end:]
}

// gather reads the value that starts with line, and gives it to done.
func (p *parser) gather(line string, lua bool, done func(value []byte)) {
	b := &body{lua: lua}
	var more func(string, bool)
	more = func(line string, ok bool) {
		if !ok || !lua && line != "" && !strings.Contains(`"{}[],-0123456789tfn`, line[:1]) {
			p.lose(cutOff)
			p.output("", line)
			return
		}
		rest := b.add(line)
		switch {
		case !b.finished:
			p.more = more
		case b.problem != "":
			p.lose(b.problem)
		default:
			done(b.data)
		}
		if rest = strings.TrimSpace(rest); rest != "" && !isHeader(rest) {
			p.output("", rest)
		}
	}
	more(line, true)
}
