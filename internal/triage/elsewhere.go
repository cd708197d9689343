package triage

import (
	"path/filepath"
	"slices"

	"github.com/lspproxy/lspproxy/executor"
)

// IsFailure reports whether an outcome is one that a finding can have.
func IsFailure(outcome executor.Outcome) bool { return slices.Contains(gravity, outcome) }

// FolderFor returns the folder in dir that a finding from elsewhere belongs in.
func FolderFor(dir string, f Finding) string {
	return filepath.Join(dir, folderName(executor.Failure{Title: f.Title, Signature: f.Signature}))
}

// Restate gives the finding in a folder what is known of it elsewhere, and no case shows.
func Restate(folder string, elsewhere Finding) (Finding, error) {
	f, err := ReadFinding(folder)
	if err != nil {
		return f, err
	}
	f.Count, f.Aliases, f.Server, f.Fixed = elsewhere.Count, elsewhere.Aliases, elsewhere.Server, elsewhere.Fixed
	f.Limits.Harness = elsewhere.Limits.Harness
	f.addStacks(elsewhere.Stacks...)
	return f, f.save()
}
