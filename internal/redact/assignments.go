package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A strength says how surely a name is that of a secret.
type strength int

const (
	harmless strength = iota
	// faint names, such as key, hold a secret only if the value looks random.
	faint
	// weak names, such as token, hold one unless the value looks like a word.
	weak
	strong
)

var (
	nameHints = strings.Fields("pass pw _pat secret token key credential auth cookie salt dsn")
	// lastWords rate a name by how it ends.
	lastWords = map[string]strength{
		"password": strong, "passwords": strong, "passwd": strong, "passphrase": strong, "pwd": strong, "secret": strong, "secrets": strong,
		"credential": strong, "credentials": strong, "apikey": strong, "secretkey": strong, "authtoken": strong, "authorization": strong,
		"token": weak, "tokens": weak, "pass": weak, "pw": weak, "pat": weak, "keys": faint, "auth": weak, "cookie": weak, "key": faint, "salt": faint, "dsn": faint,
	}
	// qualifiers make a weaker last word strong.
	qualifiers = strings.Fields(`api access secret private auth oauth bearer refresh session license licence signing encryption
		master account app bot deploy db database admin smtp mysql redis github gh gitlab slack npm vault aws stripe`)
	// fillers may follow the word that matters.
	fillers = strings.Fields("str string value val hex b64 base64 prod production dev staging test default")
	// nameWord splits names in any style, and leaves out their digits.
	nameWord = regexp.MustCompile(`[Bb](?:ase)?64|[A-Z]?[a-z]+|[A-Z]+`)
	acronym  = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)
)

func hasHint(lower string) bool {
	return slices.ContainsFunc(nameHints, func(hint string) bool { return strings.Contains(lower, hint) })
}

// rate returns the strength of a variable's, setting's or flag's name.
func rate(name string) strength {
	if len(name) > 100 || name == "PWD" || name == "OLDPWD" || !hasHint(lowerASCII(name)) {
		return harmless
	}
	words := nameWord.FindAllString(acronym.ReplaceAllString(name, "${1}_$2"), -1)
	best := harmless
	for i, word := range words {
		words[i] = strings.ToLower(word)
		// A word that is not the last counts for less, as in passwordForDB and tokenKind.
		best = max(best, lastWords[words[i]]-1)
	}
	for len(words) > 1 && slices.Contains(fillers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return harmless
	}
	last := words[len(words)-1]
	switch {
	case lastWords[last] > harmless && len(words) > 1 && slices.Contains(qualifiers, words[len(words)-2]):
		return strong
	case strings.HasSuffix(last, "password") || strings.HasSuffix(last, "secret") || strings.HasSuffix(last, "apikey"):
		return strong // PGPASSWORD, -DPASSWORD
	case strings.HasSuffix(last, "token"):
		return max(weak, lastWords[last])
	}
	return max(best, lastWords[last])
}

// holds reports whether a value is a secret under a name of this strength.
func (s strength) holds(value string) bool {
	if len(value) < 3 || placeholder(value) {
		return false
	}
	switch s {
	case strong:
		return true
	case weak:
		return !strings.Contains(value, " ") && (len(value) >= 8 && !wordlike(value) || len(value) >= 20 && !strings.ContainsAny(value, "_.") && oneCase(value))
	default:
		return s == faint && len(value) >= 16 && random(value)
	}
}

var placeholders = regexp.MustCompile(`^(?:\$\{.*\}?|\$[A-Z_]+|\$\(.*|\{\{.*|\{\w*\}|<[\w -]+>|(?:\w+ )?%[sv](?::%[sv])?|\{\d?\}:\{\d?\}|[x* ]+|null|nil|None|true|false|` +
	`[a-z][a-z0-9+]*://.*|(?:[~.]{0,2}|[A-Za-z]:)(?:[/\\]+[\w.@ -]+)+)$`)

// placeholder reports whether a value only says where the secret is.
func placeholder(value string) bool {
	return placeholders.MatchString(value) && (value[0] != '/' || !random(value) || strings.Contains(value, "."))
}

var (
	// toQuoted leads from a name to a string: over an index or a type, then an
	// operator, or the comma or parenthesis of a call.
	toQuoted = regexp.MustCompile(`^(?:["'\x60]?\]?(?:\[\w*\])?(?:[ \t]*:[ \t]*[\w&' \[\].<>|]{1,30}?|[ \t]+[\w\[\].]{1,20})?[ \t]*(?::=|=>|[!=]?==?|:|\?=|<-)\s*(?:(?:\[\]string\{|[\[(])\s*)?` +
		`|["'],[ \t]*|[({]|[ \t]+)([\w:.\[\]]{1,20}\()?(?:[A-Za-z@]|u8|r#)?("""|'''|\\"|["'\x60])`)
	toBare = regexp.MustCompile(`^["']?(?:[ \t]*[=:][ \t]*|[ \t]+(?:is )?|>)`)
	// onNextLine leads to a block of YAML, or to the value of a pair with a name.
	onNextLine = regexp.MustCompile(`^["']?(?:,?\r?\n\s*"?value"?: *|: *[|>][-+]?\r?\n[ \t]+)["']?([^\r\n"']+)`)
	nextItem   = regexp.MustCompile(`^["'],\s*(["'])`)
	listStart  = regexp.MustCompile(`=\s*(?:\[\]string\{|\[)\s*["']$|: \[\s*["']$`)
	// conversion is a call that gives back the string that it is given.
	conversion = regexp.MustCompile(`(?i)(?:str|string|from|new|some|byte|bytes|_t|text)\($`)
	tagEnd     = regexp.MustCompile(`^[^<\n]+</`)
	setting    = regexp.MustCompile(`^[ \t]*(?:export )?[A-Z0-9_]+=[^\s(\[.]+$`)
)

// assignments finds values by the names that they are given.
func assignments(s, lower string, m mode) (spans []span) {
	for _, hint := range nameHints {
		done := 0
		for i := range occurrences(lower, hint) {
			if i < done {
				continue
			}
			start := before(s, i, "_-")
			if done = after(s, i, "_-"); !oneOf(at(s, done), "\"'`[]({:=!?> \t\r\n") {
				continue
			}
			if p, ok := assigned(s, start, done, m); ok {
				spans = append(spans, p)
				if listStart.MatchString(s[done:p.start]) {
					spans = appendItems(spans, s, p, rate(s[start:done]))
				}
			}
		}
	}
	return spans
}

// appendItems adds the secrets that follow p in a list.
func appendItems(spans []span, s string, p span, strength strength) []span {
	for {
		lead := nextItem.FindStringSubmatch(s[p.end:min(len(s), p.end+128)])
		if lead == nil {
			return spans
		}
		if p = quotedValue(s, p.end+len(lead[0]), lead[1]); strength.holds(s[p.start:p.end]) {
			spans = append(spans, p)
		}
	}
}

// assigned returns the secret that is given to the name s[start:end].
func assigned(s string, start, end int, m mode) (span, bool) {
	name, rest := s[start:end], s[end:min(len(s), end+reach)]
	strength := rate(name)
	if strength == harmless {
		return span{}, false
	}
	isFlag := name[0] == '-' && !isAlnum(at(s, start-1))
	if isFlag {
		strength = max(strength, weak)
	}
	if at := onNextLine.FindStringSubmatchIndex(rest); at != nil && m != code {
		return span{start: end + at[2], end: end + at[3], kind: Password}, strength.holds(rest[at[2]:at[3]])
	}
	if lead := toQuoted.FindStringSubmatch(rest[:min(len(rest), 128)]); lead != nil {
		// The quote may also be the one that closes a string with the name in it.
		if open := openQuote(s, end+len(lead[0])-len(lead[2])); open < 0 || s[open] != lead[2][0] || rest[0] == s[open] {
			setter := strings.HasPrefix(lowerASCII(name), "set") || strings.HasPrefix(lowerASCII(name), "with")
			if lead[1] != "" && !conversion.MatchString(lead[1]) || rest[0] == '(' && !setter || strings.HasPrefix(rest[1:], ",") && !isFlag && name != strings.ToUpper(name) {
				strength = min(strength, weak) // a prompt, a key to look up, or the next item of a list
			}
			p := quotedValue(s, end+len(lead[0]), lead[2])
			return p, strength.holds(s[p.start:p.end]) && (s[p.start:p.end] != name || len(name) <= len("password"))
		}
	}
	lead := toBare.FindString(rest)
	p := span{start: end + len(lead), end: end + len(lead), kind: Password}
	stops := " \t\r\n\"'`\\"
	if oneOf(at(s, start-1), "?&;") || openQuote(s, start) >= 0 {
		stops += "&;"
	}
	for p.end < min(len(s), p.start+reach) && !oneOf(s[p.end], stops) {
		p.end++
	}
	value := strings.TrimRight(s[p.start:p.end], ",;)]}")
	p.end = p.start + len(value)
	switch line := s[lineStart(s, start):lineEnd(s, end)]; {
	case lead == ">" && at(s, start-1) == '<':
		p.end = p.start + max(0, len(tagEnd.FindString(rest[1:]))-len("</"))
		return p, strength.holds(s[p.start:p.end])
	case lead == "" || lead == ">" || value == "" || oneOf(value[0], "=:-{[") || strings.Contains(value, "(") && (m == code || lead != "=" || name != strings.ToUpper(name)):
		return p, false
	case strings.TrimSpace(lead) == "" || strings.TrimSpace(lead) == "is": // a flag, .netrc, a Dockerfile or a note
		telling := len(value) >= gram && !wordlike(value) && !strings.Contains(strings.TrimRight(value, "="), "=")
		return p, (isFlag || m != code && strength == strong && telling) && strength.holds(value)
	case m == prose && strength == strong && strings.TrimLeft(s[lineStart(s, start):start], " \t-") == "" && isPhrase(s[p.start:lineEnd(s, p.end)]):
		p.end = lineEnd(s, p.end)
		return p, true
	case m == code && !quotedOrComment(s, start):
		return p, setting.MatchString(line) && !wordlike(value) && strength.holds(value)
	case lead == "=" && (isFlag || name == strings.ToUpper(name)) && rate(name) == weak:
		return p, strong.holds(value)
	case lead != "=" && (m == code || strings.TrimSpace(s[p.end:lineEnd(s, p.end)]) != ""):
		return p, !wordlike(value) && strength.holds(value) // "bad password: try again"
	}
	return p, strength.holds(value)
}

// isPhrase reports whether s is several words, and nothing else.
func isPhrase(s string) bool {
	return strings.Contains(strings.TrimSpace(s), " ") && after(s, 0, " ") == len(s)
}

// quotedValue returns the content of the string that starts at start. One that is
// still being typed has no end, and is taken as far as its line goes.
func quotedValue(s string, start int, quote string) span {
	limit := lineEnd(s, start)
	if len(quote) == 3 || quote == "`" {
		if n := strings.Index(s[start:min(len(s), start+reach)], quote); n >= 0 {
			limit = start + n
		}
	}
	end := start
	for end < limit && !strings.HasPrefix(s[end:], quote) {
		if s[end] == quote[len(quote)-1] && len(quote) == 2 {
			break // This ends the string around the escaped one.
		}
		if s[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, limit)
	open := !strings.HasPrefix(s[end:], quote)
	if open {
		end = start + len(strings.TrimRight(s[start:end], ",;)]} \\"))
	}
	return span{start: start, end: end, kind: Password, open: open}
}
