package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Recording is the settings that say how much is recorded. They are the only
// ones that a file in a workspace can touch.
type Recording struct {
	Record          bool
	SnapshotSize    Size
	SnapshotExclude []string
}

// Bind declares a flag for each setting, with its present value as the default.
func (r *Recording) Bind(flags *pflag.FlagSet) {
	flags.BoolVar(&r.Record, "record", r.Record, "record the session; with --record=false, only relay")
	flags.Var(&r.SnapshotSize, "snapshot-size", "most workspace text to copy into a session")
	flags.StringSliceVar(&r.SnapshotExclude, "snapshot-exclude", r.SnapshotExclude, "never copy files that match this .gitignore `pattern`")
}

// Narrow returns r restricted by the settings files in dir and the folders
// above it, and a warning for each file that tries to do more than that.
func (r Recording) Narrow(cmd *cobra.Command, dir string) (narrowed Recording, warnings []string, err error) {
	own, _ := os.Stat(userFile(cmd))
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		path := findFile(dir)
		if info, err := os.Stat(path); err != nil || os.SameFile(info, own) {
			continue
		}
		ignored, err := r.narrowBy(path)
		if err != nil {
			return Recording{}, warnings, err
		}
		if len(ignored) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: ignored %q: a file in a workspace can only narrow recording; name it with --config to use the rest", path, ignored))
		}
	}
	return r, warnings, nil
}

func (r *Recording) narrowBy(path string) (ignored []string, err error) {
	file, err := readFile(path)
	if err != nil {
		return nil, err
	}
	asked := Recording{Record: true, SnapshotSize: r.SnapshotSize}
	flags := pflag.NewFlagSet(path, pflag.ContinueOnError)
	asked.Bind(flags)
	for _, key := range slices.Sorted(slices.Values(file.AllKeys())) {
		if flag := flags.Lookup(key); flag == nil {
			ignored = append(ignored, key)
		} else if err := set(flag, file.Get(key)); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, key, err)
		}
	}
	r.Record = r.Record && asked.Record
	r.SnapshotSize = min(r.SnapshotSize, asked.SnapshotSize)
	r.SnapshotExclude = slices.Concat(r.SnapshotExclude, asked.SnapshotExclude)
	return ignored, nil
}
