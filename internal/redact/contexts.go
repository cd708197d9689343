package redact

import (
	"regexp"
	"slices"
	"strings"
)

// fallback is the value that a secret takes when the environment has none.
var fallback = regexp.MustCompile(`(?i)(?:passw(?:or)?d|secret|api_?key)["']?(?:: ?\w+)? *:?= *[\w.]*(?:env|get)[\w.]*` +
	`(?:\(["']\w+["'], *|(?:[(\[]["']\w+["'][)\]])? *(?:or|\|\||\?\?) *)["'](?P<secret>[^\s"']{4,})`)

// userAndPassword is a call that takes those two.
var userAndPassword = regexp.MustCompile(`(?i)(?:(?:basic|digest)_?auth|userpassword|\bauth ?= ?)\([^,()]+, *["'](?P<secret>[^"']+)`)

// contextRules find a secret by what stands before it on a line that has the hint.
var contextRules = []struct {
	hint string
	kind Kind
	re   *regexp.Regexp
}{
	{"://", Password, regexp.MustCompile(`://[^\s/:@"'\\]*:(?P<secret>[^\s"'\\/]+)@`)},
	{"://", Password, regexp.MustCompile(`://[^\s/:@"'\\]+:(?P<secret>\d*[^\s"'\\/\d$%{][^\s"'\\@]*)@`)},
	{"://", Token, regexp.MustCompile(`://(?P<secret>[\w-]{12,})(?::[\w-]*)?@`)},
	{"@tcp(", Password, regexp.MustCompile(`\w:(?P<secret>[^\s"'\\]+)@tcp\(`)},
	{"bearer ", Token, regexp.MustCompile(`(?i)\bbearer +(?P<secret>[\w.~+/-]{20,}=*|[\w.~+/-]{3,}\d[\w.~+/-]{3,}=*)`)},
	{"authorization", Token, regexp.MustCompile(`(?i)authorization\W{1,6}(?:basic|bearer|token|digest) +(?P<secret>[\w.~+/-]{6,}=*)`)},
	{"hooks.slack.com/", Token, regexp.MustCompile(`hooks\.slack\.com/\w+/(?P<secret>[\w/]{8,})`)},
	{"/api/webhooks/", Token, regexp.MustCompile(`/api/webhooks/\d+/(?P<secret>[\w-]{8,})`)},
	{"sig=", Token, regexp.MustCompile(`[?&]sig=(?P<secret>[\w%+/]{16,}=*)`)},
	{"signature=", Token, regexp.MustCompile(`(?i)[?&](?:x-\w+-)?signature=(?P<secret>[\w%+/]{16,}=*)`)},
	{"jdbc:oracle:", Password, regexp.MustCompile(`jdbc:oracle:\w+:\w+/(?P<secret>[^\s"'\\]+)@`)},
	{"identified by ", Password, regexp.MustCompile(`(?i)identified by \\?["'](?P<secret>[^"'\\]+)`)},
	{"passw", Password, fallback},
	{"secret", Password, fallback},
	{"api", Password, fallback},
	{"auth", Password, userAndPassword},
	{"userpassword(", Password, userAndPassword},
	{"= [[", Password, regexp.MustCompile(`(?i)(?:passw(?:or)?d|secret|api_?key) = \[\[(?P<secret>[^\s,"'\[\]]{4,})`)},
	{" -p", Password, regexp.MustCompile(`(?:sshpass|(?:docker|podman|az) login(?: .*)?) -p ?["']?(?P<secret>[^\s"'\\]+)`)},
	{"curl ", Password, regexp.MustCompile(`curl .*(?:-u|--user)[ =]?["']?[^\s:]+:(?P<secret>[^\s"'\\]+)`)},
	{"mysql ", Password, regexp.MustCompile(`mysql (?:.* )?-p(?P<secret>[^\s"'\\]+)`)},
	{"machine ", Password, regexp.MustCompile(`machine \S+ login \S+ password (?P<secret>[^\s"'\\]+)`)},
}

func contexts(s, lower string, _ mode) (spans []span) {
	for _, r := range contextRules {
		done := 0
		for i := range occurrences(lower, r.hint) {
			// Most URLs have no password, and are too many to match one by one.
			if i < done || r.hint == "://" && !hasUserInfo(s[i:]) {
				continue
			}
			start := lineStart(s, i)
			done = lineEnd(s, i)
			spans = appendMatches(spans, r.re, s[start:done], start, r.kind)
		}
	}
	return slices.DeleteFunc(spans, func(p span) bool { return placeholder(s[p.start:p.end]) })
}

func hasUserInfo(url string) bool {
	i := strings.IndexAny(url[:min(len(url), reach)], "@\"' \n")
	return i >= 0 && url[i] == '@' && !strings.HasPrefix(url, ":///")
}

// halfURL has something other than a port after its colon, and no host yet.
var halfURL = regexp.MustCompile(`^://[\w.-]*:(\d*[A-Za-z][^\s"'\x60\\/@]{3,})(?:$|[\s"'\x60])`)

// halfURLs finds the password of a URL that was given up before its @ was typed.
func halfURLs(s, _ string, _ mode) (spans []span) {
	for i := range occurrences(s, "://") {
		if at(s, after(s, i+len("://"), "._-")) != ':' {
			continue
		}
		m := halfURL.FindStringSubmatchIndex(s[i:min(len(s), i+256)])
		if m == nil {
			continue
		}
		if value := strings.TrimRight(s[i+m[2]:i+m[3]], ",;)]}>"); !wordlike(value) {
			spans = append(spans, span{start: i + m[2], end: i + m[2] + len(value), kind: Password, open: true})
		}
	}
	return spans
}
