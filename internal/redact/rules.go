package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A mode is the sort of text that is searched.
type mode int

const (
	// code is source text, or a reply about it. Its bare words are the program's names.
	code mode = iota
	// prose is arguments, settings, notes, and files in no known language.
	prose
	// logged is prose that may also hold an environment.
	logged
)

// A rule finds things that are known by their form alone.
type rule func(s, lower string, m mode) []span

var rules = []rule{tokens, privateKeys, contexts, halfURLs, assignments, drawnValues, emails, homes, environments}

// byForm returns a finder of all that the rules and the team's patterns match.
func byForm(patterns []*regexp.Regexp, m mode) finder {
	return func(s, lower string) (spans []span) {
		for _, re := range patterns {
			spans = appendMatches(spans, re, s, 0, Pattern)
		}
		if len(s) >= len("/root") {
			for _, find := range rules {
				spans = append(spans, find(s, lower, m)...)
			}
		}
		return spans
	}
}

// appendMatches adds the groups named "secret", or the whole matches if there is none.
func appendMatches(spans []span, re *regexp.Regexp, s string, offset int, kind Kind) []span {
	group := max(0, re.SubexpIndex("secret"))
	for _, m := range re.FindAllStringSubmatchIndex(s, -1) {
		if m[2*group] < m[2*group+1] {
			spans = append(spans, span{start: offset + m[2*group], end: offset + m[2*group+1], kind: kind})
		}
	}
	return spans
}

// tokenFormats are known by their prefixes. They ask for much less than a whole
// token, so that half of one is found too.
var tokenFormats = []struct {
	prefixes string
	// extra is what the rest may hold beside letters, digits, - and _.
	extra string
	// run is the letters and digits in a row that tell it from a name in code.
	run int
}{
	{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ sk_live_ sk_test_ rk_live_ rk_test_ whsec_ shpat_ shpss_ shpca_ shppa_", "", 4},
	{"xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- sk-ant- sk-proj- sk-svcacct- GOCSPX- AGE-SECRET-KEY- tskey- PMAK- NRAK-", "", 1},
	{"glpat- glcbt- gldt- glrt- glptt- ya29. dp.pt. dp.st.", ".", 4},
	{"dop_v1_ doo_v1_ dckr_pat_ lin_api_ sq0atp- sq0csp- pypi-Ag glsa_ rubygems_ sntrys_ ATATT3 pscale_pw_ pscale_tkn_", "=", 8},
	{"AIza", "", 8},
	{"AKIA ASIA ABIA ACCA LTAI", "", 12},
	{"eyJ", ".", 12},
	{"SG. hvs. hvb.", ".", 20},
	{"sk- hf_ npm_ gsk_ xai- pplx- r8_ key- dapi sbp_ ntn_ figd_ pul- SK sqp_ squ_ sqa_ nvapi-", "", 20},
	{"SUA SAA SOA", "", 40}, // NATS seeds
}

var tokensByStart = func() map[[2]byte][]tokenFormat {
	index := map[[2]byte][]tokenFormat{}
	for _, f := range tokenFormats {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			key := [2]byte{prefix[0], prefix[1]}
			index[key] = append(index[key], tokenFormat{prefix, "-_" + f.extra, f.run})
		}
	}
	return index
}()

type tokenFormat struct {
	prefix, extra string
	run           int
}

func tokens(s, _ string, _ mode) (spans []span) {
	for i := 0; i+1 < len(s); i++ {
		if !isLetter(s[i]) || isLower(s[i]) && isLetter(at(s, i-1)) && !strings.HasPrefix(s[i:], "ghp_") {
			continue
		}
		for _, f := range tokensByStart[[2]byte{s[i], s[i+1]}] {
			if !strings.HasPrefix(s[i:], f.prefix) {
				continue
			}
			body := strings.TrimRight(s[i+len(f.prefix):after(s, i+len(f.prefix), f.extra)], ".")
			if f.fits(body, isAlnum(at(s, i-1))) {
				spans = append(spans, span{start: i, end: i + len(f.prefix) + len(body), kind: Token})
				i += len(f.prefix) + len(body) - 1
				break
			}
		}
	}
	return spans
}

func (f tokenFormat) fits(body string, midWord bool) bool {
	longest := ""
	for run := range strings.FieldsFuncSeq(body, func(r rune) bool { return !isAlnum(byte(r)) }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	if f.run <= 4 {
		return len(longest) >= f.run
	}
	// A short prefix also starts names, and turns up inside checksums.
	return !midWord && len(longest) >= f.run && (!wordlike(longest) || oneCase(longest))
}

const (
	// drawnRun is long enough for capitals and small letters to tell chance from a name.
	drawnRun = 20
	// longestDrawn is more than any token. What is longer is data.
	longestDrawn = 256
)

// noToken starts a checksum, a mangled name or a path.
var noToken = regexp.MustCompile(`^(?:h1:|sha\d+[-:]|_[ZR]|[./]|-\w+/)`)

// drawnValues finds the tokens of formats that are not known: whole strings, settings
// and words of prose that look drawn by a machine.
func drawnValues(s, _ string, m mode) (spans []span) {
	const inToken = "_-.+/:"
	for i := 0; i < len(s); i++ {
		run := i
		if i = after(s, i, ""); i-run < drawnRun || !drawn(s[run:i]) {
			continue
		}
		start := before(s, run, inToken)
		i = after(s, i, inToken)
		for at(s, i) == '=' {
			i++
		}
		if (m != code || oneOf(at(s, start-1), "\"'`")) && i-start <= longestDrawn && !noToken.MatchString(s[start:i]) && !strings.Contains(s[start:i], "://") {
			spans = append(spans, span{start: start, end: i, kind: Token})
		}
	}
	return spans
}

var (
	domain = regexp.MustCompile(`^@(?:[\pL0-9-]+\.)+([A-Za-z]{2,})\b`)
	// Outside strings and comments, a@b.c is more often a product of matrices.
	usualDomains = strings.Fields("com org net edu gov io dev co de uk fr example test")
	notDomains   = strings.Fields("png jpg jpeg gif svg webp js ts json css service socket")
)

func emails(s, _ string, m mode) (spans []span) {
	for i := range occurrences(s, "@") {
		start := before(s, i, "._+-")
		for start > 0 && s[start-1] >= 0x80 {
			start = before(s, start-1, "._+-")
		}
		if at(s, start-1) == '\\' && oneOf(s[start], "nrt") {
			start++
		}
		match := domain.FindStringSubmatch(s[i:min(len(s), i+256)])
		if start == i || match == nil || s[start:i] == "git" || slices.Contains(notDomains, match[1]) {
			continue
		}
		if m != code || slices.Contains(usualDomains, match[1]) || quotedOrComment(s, i) {
			spans = append(spans, span{start: start, end: i + len(match[0]), kind: Email})
		}
	}
	return spans
}
