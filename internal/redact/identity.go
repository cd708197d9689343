package redact

import (
	"os"
	"os/user"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/vocabulary"
)

// Local returns options with the names and the home folder of this user and machine.
func Local() Options {
	host, _ := os.Hostname()
	home, _ := os.UserHomeDir()
	opts := Options{Homes: []string{home}, Names: []string{host}}
	for _, variable := range []string{"USER", "LOGNAME", "USERNAME", "SUDO_USER", "HOSTNAME", "COMPUTERNAME"} {
		opts.Names = append(opts.Names, os.Getenv(variable))
	}
	if u, err := user.Current(); err == nil {
		// On Windows the name starts with a domain.
		opts.Names = append(append(opts.Names, u.Name), strings.Split(u.Username, `\`)...)
		opts.Homes = append(opts.Homes, u.HomeDir)
	}
	return opts
}

var (
	homeFolders = []string{"/home/", "/users/", `\users\`, `\home\`, `\documents and settings\`}
	// mounts may come before a folder of homes.
	mounts = regexp.MustCompile(`(?i)^(?:-\w+|/+(?:mnt/[a-z]|cygdrive/[a-z]|[a-z]|var|usr|export|(?:nfs|net|afs|mnt|gpfs|data)(?:/[\w.-]+)?|usr/local/google|system/volumes/data)|)$`)
	// spacedName is a Windows name of two or three words, when a folder follows it.
	spacedName = regexp.MustCompile(`^(?: [\pL.'-]+){1,2}[/\\]`)
)

// homes finds the names of home folders, which are those of their users.
func homes(s, lower string, _ mode) (spans []span) {
	for _, folder := range homeFolders {
		for i := range occurrences(lower, folder) {
			lead := s[before(s, i, "/._-"):i]
			// A web service has /users/ too, and a URL may have a host before the path.
			inURI := strings.HasSuffix(s[:i-len(lead)], ":") && strings.HasPrefix(lead, "//") && strings.Count(lead, "/") == 2 && !strings.Contains(lower[max(0, i-len(lead)-6):i], "http")
			if folder == "/users/" && s[i+1] != 'U' && at(s, i-1) != ':' || folder[0] == '/' && !inURI && !mounts.MatchString(lead) {
				continue
			}
			start := i + len(folder)
			end := nameEnd(s, start)
			if at(s, end) == '%' && strings.Contains("23456789abcdef", string(at(lower, end+1))) && !strings.HasPrefix(lower[end:], "%2f") && !strings.HasPrefix(lower[end:], "%5c") {
				continue // It is found whole once its escapes are undone.
			}
			if folder != "/home/" {
				end += max(0, len(spacedName.FindString(s[end:min(len(s), end+64)]))-1)
			}
			if end > start && s[start] != '.' {
				spans = append(spans, span{start: start, end: end, kind: Home})
			}
		}
	}
	for i := range occurrences(s, "/root") {
		if lead := s[before(s, i, "/._-"):i]; nameEnd(s, i+1) == i+len("/root") && (lead == "//" || !strings.Contains(lead, "/") && mounts.MatchString(lead)) && !oneOf(at(s, i-1), "<)}") {
			spans = append(spans, span{start: i + 1, end: i + len("/root"), kind: Home})
		}
	}
	return spans
}

func nameEnd(s string, i int) int {
	start := i
	for i = after(s, i, "._-@"); at(s, i) >= 0x80; {
		i = after(s, i+1, "._-@")
	}
	return start + len(strings.TrimRight(s[start:i], "."))
}

// sightings find the recording machine's names in its logs, settings and URIs.
var sightings = []struct {
	hints []string
	re    *regexp.Regexp
}{
	{[]string{"USER", "LOGNAME", "HOST", "COMPUTERNAME"},
		regexp.MustCompile(`\b(?:USER|LOGNAME|USERNAME|USERDOMAIN|HOST|HOSTNAME|COMPUTERNAME)["']?[=:] ?["']?([\pL\d._-]+)`)},
	{[]string{"ostname", "sername"}, regexp.MustCompile(`(?i)\b(?:host|user)name["']?[=:] ?["']?([\pL\d._-]+)`)},
	{[]string{"Linux ", "Darwin "}, regexp.MustCompile(`\b(?:Linux|Darwin) ([\pL][\pL\d._-]+) \d+\.\d+\.\d`)},
	{[]string{"uid="}, regexp.MustCompile(`\buid=\d+\(([\pL\d._-]+)\)`)},
	{[]string{"user=", "host=", "user: ", "host: "}, regexp.MustCompile(`(?:^|\s)(?:user|host)(?:=|: )([a-z][a-z\d._-]+)(?:\r?\n|$| \w+=)`)},
	{[]string{"file://", "-remote"}, regexp.MustCompile(`(?:file://|-remote(?:\+|%2[Bb]))([\w.-]{2,})/`)},
}

var homeVariable = regexp.MustCompile(`\b(?:HOME|USERPROFILE)["']?[=:] ?["']?([^\s"',}\]]+)`)

// sight learns the names in text that comes from the machine and not from the code.
func (k *known) sight(s string, spans []span) {
	for _, p := range spans {
		if p.kind == Home {
			k.addName(p.value)
		}
	}
	for _, sighting := range sightings {
		for _, hint := range sighting.hints {
			for i := range occurrences(s, hint) {
				if strings.HasPrefix(s[i:], "file:///") {
					continue
				}
				if m := sighting.re.FindStringSubmatch(s[max(0, i-len("vscode")):min(len(s), i+128)]); m != nil {
					k.addName(m[1])
				}
			}
		}
	}
	for i := range occurrences(s, ":~") { // A shell's prompt.
		if names := strings.Split(s[before(s, i, "._-@"):i], "@"); len(names) == 2 {
			k.addName(names[0])
			k.addName(names[1])
		}
	}
	if host, _, ok := strings.Cut(strings.TrimPrefix(s, `\\`), `\`); ok && strings.HasPrefix(s, `\\`) && after(host, 0, ".-") == len(host) {
		k.addName(host)
	}
	if strings.Contains(s, "HOME") || strings.Contains(s, "USERPROFILE") {
		for _, m := range homeVariable.FindAllStringSubmatch(s, -1) {
			k.addHome(m[1])
		}
	}
}

// addHome takes a home folder that may be anywhere, and so is not known by its form.
func (k *known) addHome(home string) {
	home = path.Clean(strings.ReplaceAll(home, `\`, "/"))
	if parent, name := path.Split(lowerASCII(home)); len(parent) > 1 && name != "" && !slices.Contains(k.homes, [2]string{parent, name}) {
		k.homes = append(k.homes, [2]string{parent, name})
		if len(homes(home, lowerASCII(home), prose)) > 0 {
			k.addName(path.Base(home))
		}
	}
}

// accounts are names that many users and machines have, and that so name nobody.
var accounts = strings.Fields(`root admin administrator user users guest public shared nobody dev developer devel ubuntu debian fedora
	centos alpine arch runner runneradmin vscode coder code codespace gitpod docker vagrant jenkins circleci travis builder app
	work worker server client host localhost desktop laptop workstation sandbox linuxbrew ec2-user git www demo foo bar you`)

// addName takes the name of a user or a host.
func (k *known) addName(name string) {
	if first, _, qualified := strings.Cut(name, "."); qualified && len(first) > 3 {
		k.addName(first)
	}
	lower := lowerASCII(name)
	if strings.Trim(lower, "x0123456789. ") == "" || lower == "localhost" {
		return
	}
	w := word{text: lower, kind: Name}
	switch {
	case len(lower) < 3 || slices.Contains(accounts, lower) || vocabulary.All().Reserved(lower):
		w.scope = asLogin
	case vocabulary.All().Has(lower) || vocabulary.All().Module(lower):
		w.scope = inLogs
	}
	k.addWord(w)
}

var loginLead = regexp.MustCompile(`(?:\b(?:user|host|login)(?:name)?["']?(?:=|: ?)["']?|\w@|~)$`)

// isLogin reports whether the common word lower[start:end] stands for a user or a host.
func isLogin(lower string, start, end int) bool {
	return at(lower, end) == '@' && !oneOf(at(lower, start-1), "/.-") || loginLead.MatchString(lower[max(0, start-16):start])
}
