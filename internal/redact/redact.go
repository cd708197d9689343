// Package redact masks what a session must not share: secrets, e-mail addresses,
// home folders, the names of users and hosts, and environments in logs.
//
// A mask is as long as what it hides in every encoding, so all places stay right.
// Documents are redacted as the editor had them, not message by message: each byte
// keeps its identity through the edits, and one that is ever part of a secret is
// masked in every message that carries it.
package redact

import (
	"fmt"
	"regexp"
)

// A Kind is a sort of thing that is masked.
type Kind string

// The kinds.
const (
	Token       Kind = "token"
	PrivateKey  Kind = "private key"
	Password    Kind = "password"
	Pattern     Kind = "own pattern"
	Email       Kind = "e-mail address"
	Home        Kind = "home folder"
	Name        Kind = "user or host name"
	Environment Kind = "environment"
	// Echo is a part of a secret that was found elsewhere.
	Echo Kind = "echo of a secret"
	// Unfinished is typing that may yet become a secret.
	Unfinished Kind = "unfinished typing"
	// Unchecked is an edit of a document whose text is not known.
	Unchecked Kind = "edit that cannot be checked"
	// Log is a log that may repeat the keystrokes of a secret.
	Log Kind = "log after a typed secret"
	// Unknown is an event of a later release.
	Unknown Kind = "unknown event"
)

// secret reports whether things of this kind are also looked for out of context.
func (k Kind) secret() bool { return k == Token || k == PrivateKey || k == Password || k == Pattern }

// A Redaction counts the masks of one kind in one place. It holds nothing of what
// they hide.
type Redaction struct {
	Kind Kind `json:"kind"`
	// Where is a document's path, a method, or a kind of event.
	Where string `json:"where"`
	Count int    `json:"count"`
}

// Options add to the built-in rules.
type Options struct {
	// Patterns match further secrets: a group named "secret", or else all of a match.
	Patterns []*regexp.Regexp
	// Names are those of users and hosts, and Homes their folders, beyond the ones
	// that a session shows.
	Names, Homes []string
}

// Compile reads a team's own patterns.
func Compile(patterns []string) ([]*regexp.Regexp, error) {
	var all []*regexp.Regexp
	for i, pattern := range patterns {
		// ^ and $ must mean the same in one line as in a whole document.
		re, err := regexp.Compile("(?m)" + pattern)
		if err != nil {
			return nil, fmt.Errorf("pattern %d is not a regular expression in Go's syntax: %w", i+1, err)
		}
		if re.MatchString("") {
			return nil, fmt.Errorf("pattern %d also matches nothing at all: make it need at least one character", i+1)
		}
		all = append(all, re)
	}
	return all, nil
}
