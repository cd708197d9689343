package recorder

import (
	"time"

	"github.com/lspproxy/lspproxy/recorder/internal/tree"
)

// Options configure a [Recorder].
type Options struct {
	// Dir is the folder for the session file. It is created if need be.
	Dir string
	// Command is the server's command line.
	Command []string
	// Scope is the most that is recorded. Its patterns are relative to each
	// workspace folder. The zero value records the messages and no snapshot.
	Scope Scope
	// Narrow, unless nil, returns what the settings in one folder allow beneath
	// it. It is asked about every folder that the session touches, and those
	// above. An error excludes the folder, or at the root discards the session,
	// and is not passed to Warn.
	Narrow func(dir string) (Scope, error)
	// ControlDir, unless empty, is where the recorder takes pauses and marks from.
	ControlDir string
	// Created, unless nil, is called in the background once the file exists.
	Created func()
	// Warn, unless nil, is told why the recording stopped or cannot be paused.
	Warn func(message string)

	// patience, unless zero, replaces usualPatience, so that no test depends on speed.
	patience time.Duration
}

// A Scope says how much of a workspace is recorded.
type Scope struct {
	// Skip excludes everything. At the root it discards the whole session.
	Skip bool
	// SnapshotSize is the budget in bytes for copies of files. Zero copies none.
	SnapshotSize int64
	// Exclude holds .gitignore patterns for files whose text is never stored.
	Exclude []string
}

func (o Options) policy() *tree.Policy {
	if o.Narrow == nil {
		return tree.NewPolicy(tree.Limits(o.Scope), nil)
	}
	return tree.NewPolicy(tree.Limits(o.Scope), func(dir string) (tree.Limits, error) {
		scope, err := o.Narrow(dir)
		return tree.Limits(scope), err
	})
}
