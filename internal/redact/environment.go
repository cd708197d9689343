package redact

import (
	"regexp"
	"strings"
)

var environmentForms = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^[ \t]*(?:export |set |declare -x )?(?:[A-Z_][A-Z0-9_]+|[a-z]+_proxy)=(?P<secret>.+)`),
	regexp.MustCompile(`[\s\[{(,"'][A-Z][A-Z0-9_]{2,}=(?P<secret>"[^"\n]*"|'[^'\n]*'|[^\s"\\]+)`),
	regexp.MustCompile(`["'][A-Z][A-Z0-9_]{2,}["']: ?["'](?P<secret>(?:[^"'\\\n]|\\.)+)`),
}

// environmentBlocks are how gopls describes a view.
var environmentBlocks = []*regexp.Regexp{
	regexp.MustCompile(`^env(?:_overlay|ironment)?(?:=|: ?)\{(?P<secret>[^}]+)`),
	regexp.MustCompile(`^env(?:_overlay|ironment)?(?:=|: ?)(?:map)?\[(?P<secret>[^\]]+)`),
}

func environments(s, _ string, m mode) (spans []span) {
	if m != logged {
		return nil
	}
	for _, re := range environmentForms {
		offset := 0
		for line := range strings.Lines(s) {
			if hasVariable(line) {
				spans = appendMatches(spans, re, line, offset, Environment)
			}
			offset += len(line)
		}
	}
	for i := range occurrences(s, "env") {
		if end := after(s, i, "_"); oneOf(at(s, end), "=:") && !isAlnum(at(s, i-1)) {
			for _, re := range environmentBlocks {
				spans = appendMatches(spans, re, s[i:min(len(s), i+4*reach)], i, Environment)
			}
		}
	}
	return spans
}

// hasVariable is a quick test for a name in capitals before = or a quote.
func hasVariable(line string) bool {
	for i := 2; i < len(line); i++ {
		if oneOf(line[i], `="'`) && !isLower(line[i-1]) && (isUpper(line[i-2]) || isUpper(line[i-1])) {
			return true
		}
	}
	return strings.Contains(line, "_proxy=")
}
