package redact

import (
	"regexp"
	"slices"
	"strings"
)

// marker is the kind of a key's first and last lines, which are no secret but would
// set off every scanner.
const marker Kind = "private key's marker"

const (
	// largestKey holds 16,384 bits of RSA, with the quotes around its lines.
	largestKey = 16 << 10
	// keyLine is the shortest run of base64 that shows a key to be there.
	keyLine = 16
	// betweenLines is room for indentation, quotes, a call, or a header.
	betweenLines = 160
)

var (
	keyStart = regexp.MustCompile(`BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?|PuTTY-User-Key-File`)
	keyEnd   = regexp.MustCompile(`END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?`)
	// keyPart is a run of base64, or an escape that must stay what it is.
	keyPart = regexp.MustCompile(`\\+[nrt]|(?P<secret>/?[A-Za-z0-9+][A-Za-z0-9+/=]+)`)
)

func hasKey(s string) bool {
	return strings.Contains(s, "PRIVATE KEY") || strings.Contains(s, "PuTTY-User-Key-File")
}

// privateKeys masks the base64 of a key, and leaves the quotes, escapes and calls that
// spread it over lines of code. Code that only mentions the markers stays.
func privateKeys(s, _ string, _ mode) (spans []span) {
	if !hasKey(s) {
		return nil
	}
	for _, start := range keyStart.FindAllStringIndex(s, -1) {
		body := s[start[1]:min(len(s), start[1]+largestKey)]
		markers := []span{{start: start[0], end: start[1], kind: marker}}
		if end := keyEnd.FindStringIndex(body); end != nil {
			body = body[:end[0]]
			markers = append(markers, span{start: start[1] + end[0], end: start[1] + end[1], kind: marker})
		}
		if lines := keyLines(s, appendMatches(nil, keyPart, body, start[1], PrivateKey), start[1]); len(lines) > 0 {
			spans = slices.Concat(spans, lines, markers)
		}
	}
	return spans
}

// keyLines picks the parts that follow each other from last on and look like base64.
// The last line of a key is short, and may look like anything.
func keyLines(s string, parts []span, last int) (lines []span) {
	afterFull := false
	for _, p := range parts {
		if p.start-last > betweenLines {
			break
		}
		part := s[p.start:p.end]
		alone := oneOf(at(s, p.start-1), "\n\"'`") || at(s, p.start-2) == '\\' || strings.TrimSpace(s[lineStart(s, p.start):p.start]) == ""
		if oneOf(at(s, p.end), "(.") {
			continue
		}
		ends := p.end == len(s) || oneOf(s[p.end], "\r\n\\\"'`-")
		if full := len(part) >= keyLine && (alone || !wordlike(part)); full || (afterFull && alone && ends || len(part) > gram && !wordlike(part)) {
			lines, last, afterFull = append(lines, p), p.end, full
		}
	}
	return lines
}
