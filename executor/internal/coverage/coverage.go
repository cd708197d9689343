// Package coverage chooses and opens the source of a campaign's feedback.
//
// A source tells only what is new: each feature is reported once in a
// campaign, by whichever process reaches it first, until it is forgotten.
package coverage

import (
	"log/slog"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// Feature names a block of the server's code. It is the same in every run of
// the same build.
type Feature = feature.Feature

// Source is one campaign's coverage. It is safe for concurrent use.
type Source interface {
	// Mode is the source's name for --coverage.
	Mode() string
	// Build identifies the covered code. Features of one build mean nothing
	// in another.
	Build() string
	// Start starts a server whose coverage the probe reads.
	Start(launch.Spec) (*launch.Process, Probe, error)
	// Total counts the distinct features reached or marked. Forget does not
	// lower it.
	Total() int
	// Mark counts features as seen, so that they are not reported.
	Mark([]Feature)
	// Forget has features reported again when they are next hit, also by
	// processes that are already running.
	Forget([]Feature)
	// Close frees the source. Kill its processes first.
	Close()
}

// Probe reads the coverage of one process. Its Collect method returns what the
// process hit since the last call and is new to the campaign.
type Probe = feature.Probe

// Options adjusts Open.
type Options struct {
	// CacheDir keeps the scans of binaries. Empty means no cache.
	CacheDir string
	// Modules narrows coverage to the programs and libraries whose file names
	// match one of these patterns. Empty means the server's own.
	Modules []string
	// Log receives progress and warnings. Nil discards them.
	Log *slog.Logger
}
