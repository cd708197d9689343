package fuzzcore

import (
	"cmp"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/servers"
)

// A Recording is what the sessions of one editor and server have added to a campaign:
// how many of their Episodes were run, how many were Useful, and their new Coverage.
type Recording = hub.Recording

// source returns the editor and the server that a seed was recorded with, if it was.
func (s seed) source() (editor, server string) {
	if s.c == nil || s.entry || len(s.c.Origin.Command) == 0 {
		return "", ""
	}
	editor, _ = profile.Section(profile.Object(s.c.Profile.Initialize), "clientInfo.name").(string)
	return cmp.Or(hub.Plain(editor), "unknown"), hub.Plain(servers.Name(s.c.Origin.Command))
}

// credit counts a record towards the recordings, or another worker's towards the seeds.
func (c *campaign) credit(r corpus.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status.Coverage.Seeds += r.Seeded; r.Editor != "" {
		added := Recording{Editor: r.Editor, Server: r.Server, Episodes: 1, Useful: min(1, len(r.Features)), Coverage: len(r.Features)}
		c.status.Recordings = hub.AddRecording(c.status.Recordings, added)
	}
}
