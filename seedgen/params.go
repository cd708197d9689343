package seedgen

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// uriMembers name the document that an object's positions are in. Beside the
// protocol's own are the names that servers use in the arguments of commands.
var uriMembers = []string{"uri", "textDocument", "URI", "file"}

// params returns recorded parameters with holes, and the document that they
// are about.
func (c *converter) params(method string, recorded any) (params any, about string) {
	if object, ok := recorded.(map[string]any); ok {
		delete(object, "workDoneToken")
		delete(object, "partialResultToken")
		about = c.documentOf(object, "")
	}
	if dep, ok := dependencies[method]; ok {
		recorded = c.replies.link(recorded, dep.member, dep.origins, about)
	}
	return c.holes(recorded, about, 0), about
}

// holes copies v with holes. Positions are in doc unless v names another.
func (c *converter) holes(v any, doc string, depth int) any {
	if depth > maxDepth {
		return nil
	}
	switch v := v.(type) {
	case linked:
		v.Fallback = c.holes(v.Fallback, v.about, depth+1)
		return v.Ref
	case string:
		if name := c.pathOf(v); name != "" {
			return testcase.URI(name)
		}
		return c.root.text(v)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = c.holes(item, doc, depth+1)
		}
		return out
	case map[string]any:
		if place, ok := c.place(v, doc); ok {
			return place
		}
		return c.object(v, c.documentOf(v, doc), depth)
	}
	return v
}

func (c *converter) object(object map[string]any, doc string, depth int) map[string]any {
	out := make(map[string]any, len(object))
	for key, member := range object {
		within := doc
		if strings.HasPrefix(key, "file:") {
			within = c.pathOf(key)
		}
		out[c.root.text(key)] = c.holes(member, within, depth+1)
	}
	start, hasStart := out["start"].(testcase.Place)
	if end, ok := out["end"].(testcase.Place); ok && hasStart && end.Fault == "" && end.Offset < start.Offset {
		end.Fault = testcase.Inverted
		out["end"] = end
	}
	return out
}

// documentOf returns the path of the document that object names, "" if that is
// not in the case, and outer if it names none.
func (c *converter) documentOf(object map[string]any, outer string) string {
	for _, name := range uriMembers {
		member := object[name]
		if identifier, ok := member.(map[string]any); ok {
			member = identifier["uri"]
		}
		if s, ok := member.(string); ok && strings.Contains(s, ":") {
			return c.pathOf(s)
		}
	}
	return outer
}

// pathOf returns the path for a URI in the workspace or of a document that was
// opened, and "" for any other string.
func (c *converter) pathOf(s string) string {
	if !strings.Contains(s, ":") {
		return ""
	}
	if name, inside := c.tracker.Path(s); inside && isLocal(name) || c.version[name] != 0 {
		return name
	}
	return ""
}

// place converts object if it is a position in a text that the case has.
func (c *converter) place(object map[string]any, doc string) (testcase.Place, bool) {
	line, hasLine := natural(object["line"])
	character, hasCharacter := natural(object["character"])
	content, known := c.now.Text(doc)
	if !hasLine || !hasCharacter || len(object) != 2 || !known {
		return testcase.Place{}, false
	}
	enc := c.tracker.Encoding()
	if c.mapper == nil || c.mapper.Text() != content || c.mapped != enc {
		c.mapper, c.mapped = text.NewMapper(content, enc), enc
	}
	c.touched[doc] = true
	offset, exact := c.mapper.PositionOffset(text.Position{Line: line, Character: character})
	place := testcase.Place{Path: doc, Offset: offset}
	switch {
	case exact:
	case line >= c.mapper.Lines():
		place.Fault = testcase.PastEnd
	case character > enc.Len(c.mapper.Line(line)):
		place.Fault = testcase.PastLine
	default:
		place.Fault = testcase.InsideChar
	}
	return place, true
}

func natural(v any) (int, bool) {
	number, _ := v.(json.Number)
	n, err := strconv.Atoi(string(number))
	return n, err == nil && n >= 0
}
