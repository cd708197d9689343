package logimport

import (
	"html"
	"regexp"
	"strings"
	"unicode"
)

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	// A block's edge can share a line with its first or last text.
	blockOpens  = regexp.MustCompile("^(?:```+|~~~+)[\\w+-]*\\s*$|^```+|^(?i:<summary>.*</summary>|</?(?:details|summary|pre|code|p|blockquote)\\b[^>]*>)")
	blockCloses = regexp.MustCompile("(?:```+|(?i:</(?:details|pre|code)>))+$")
	// channelPrefix is what VS Code puts before each entry of a log channel.
	channelPrefix = regexp.MustCompile(`^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} )?\[(?:trace|debug|info|warning|error)\] ?`)
)

// A pastedLine is a line without what an issue, a mail or an editor put around it.
type pastedLine struct {
	// margin is the quoting and indentation before text.
	margin, text string
	when         stamp
	// edgeBefore and edgeAfter say that a code fence or the like was there.
	edgeBefore, edgeAfter bool
}

// A paste unwraps lines. The zero value is ready.
type paste struct {
	// escaped is set inside <pre>, where a page has entities.
	escaped bool
}

func isMargin(r rune) bool { return r == '>' || r == '\ufeff' || r == 0 || unicode.IsSpace(r) }

func (p *paste) unwrap(raw string) (l pastedLine) {
	if strings.Contains(raw, "\x1b[") {
		raw = colour.ReplaceAllString(raw, "")
	}
	l.text = strings.TrimLeftFunc(raw, isMargin)
	l.margin = raw[:len(raw)-len(l.text)]
	for l.text != "" && strings.Contains("`~<", l.text[:1]) {
		edge := blockOpens.FindString(head(l.text))
		if edge == "" {
			break
		}
		p.escaped = strings.HasPrefix(edge, "<pre") || p.escaped && edge != "</pre>"
		l.text, l.edgeBefore = strings.TrimSpace(l.text[len(edge):]), true
	}
	l.text = strings.TrimRightFunc(l.text, unicode.IsSpace)
	escaped := p.escaped
	if strings.HasSuffix(l.text, "`") || strings.HasSuffix(l.text, ">") {
		edge := blockCloses.FindString(tail(l.text))
		l.text, l.edgeAfter = l.text[:len(l.text)-len(edge)], edge != ""
		p.escaped = p.escaped && edge == ""
	}
	if escaped {
		l.text = html.UnescapeString(l.text)
	}
	if m := channelPrefix.FindStringSubmatch(head(l.text)); m != nil {
		indented := l.text[len(m[0]):]
		l.text, l.when = strings.TrimSpace(indented), parseStamp(m[1])
		l.margin += indented[:len(indented)-len(strings.TrimLeftFunc(indented, unicode.IsSpace))]
	}
	return l
}

// headSize holds the start of any format's line. Patterns see no more than
// this, because a line can have megabytes.
const headSize = 512

func head(line string) string { return line[:min(len(line), headSize)] }

func tail(line string) string { return line[max(0, len(line)-headSize):] }
