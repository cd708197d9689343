package config

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Recording is the settings that say how much is recorded. They are the only
// ones that a file in a workspace can touch.
type Recording struct {
	Record       bool
	SnapshotSize Size
	Exclude      []string
}

// Bind declares a flag for each setting, with its present value as the default.
func (r *Recording) Bind(flags *pflag.FlagSet) {
	flags.BoolVar(&r.Record, "record", r.Record, "record the session; with --record=false, only relay")
	flags.Var(&r.SnapshotSize, "snapshot-size", "most workspace text to copy into a session")
	flags.StringSliceVar(&r.Exclude, "exclude", r.Exclude, "never store the text of files that match this .gitignore `pattern`")
}

// Narrow returns r restricted by the settings files in dir and the folders above
// it, and a warning for each file that tries to do more than that. Their patterns
// are relative to their folders, so only [InFolder] returns those.
func (r Recording) Narrow(cmd *cobra.Command, dir string) (narrowed Recording, warnings []string, err error) {
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		asked, said, err := InFolder(cmd, dir)
		if warnings = append(warnings, said...); err != nil {
			return Recording{}, warnings, err
		}
		r.Record, r.SnapshotSize = r.Record && asked.Record, min(r.SnapshotSize, asked.SnapshotSize)
	}
	return r, warnings, nil
}

// InFolder returns the most that the settings file in dir allows, which without
// one is everything.
func InFolder(cmd *cobra.Command, dir string) (allowed Recording, warnings []string, err error) {
	allowed = Recording{Record: true, SnapshotSize: math.MaxInt64}
	path := findFile(dir)
	if path == "" {
		return allowed, nil, nil
	}
	file, err := readFile(path)
	if err != nil {
		return Recording{}, nil, err
	}
	info, _ := os.Stat(path)
	own, _ := os.Stat(userFile(cmd))
	flags := pflag.NewFlagSet(path, pflag.ContinueOnError)
	allowed.Bind(flags)
	var ignored []string
	for _, key := range slices.Sorted(slices.Values(file.AllKeys())) {
		if os.SameFile(info, own) && key != "exclude" {
			continue // Flags beat the user's own file, but its patterns also hold where it lies.
		}
		if flag := flags.Lookup(key); flag == nil {
			if meant := meantToExclude(key); meant != "" {
				return Recording{}, nil, fmt.Errorf("%s: unknown setting %q: did you mean %q, above any section?", path, key, meant)
			}
			ignored = append(ignored, key)
		} else if err := set(flag, file.Get(key)); err != nil {
			return Recording{}, nil, fmt.Errorf("%s: %s: %w", path, key, err)
		}
	}
	if len(ignored) > 0 {
		warnings = []string{fmt.Sprintf("%s: ignored %q: a file in a workspace can only narrow recording; name it with --config to use the rest", path, ignored)}
	}
	return allowed, warnings, nil
}

// meantToExclude returns the setting that key seems to be a mistake for, if to
// ignore it would store what was meant to stay out.
func meantToExclude(key string) string {
	words := strings.FieldsFunc(key, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	for _, word := range slices.Backward(words) {
		if meant := nearest(word, []string{"exclude", "record"}); meant != "" {
			return meant
		}
		if word == "recording" {
			return "record"
		}
	}
	return ""
}
