// Package config gives flags their values from the environment and from the
// settings file, so that every flag is a setting with no further code.
//
// A flag beats LSPPROXY_*, which beats the file. Within each of the last two,
// a command's own setting (LSPPROXY_FUZZ_JOBS, or jobs under [fuzz]) beats the
// general one. A file found in a workspace is not the user's word: it can only
// narrow recording.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// maxFileSize is a thousand times a file that sets everything.
const maxFileSize = 1 << 20

var (
	fileNames = []string{"lspproxy.toml", "lspproxy.yaml", "lspproxy.yml", "lspproxy.json"}
	// notSettings are the flags that a settings file cannot give.
	notSettings = []string{"config", "help", "version"}
)

// Apply sets each flag of cmd that the command line left out, if there is a
// setting for it. The flag "config" names the file, which by default is in [Dir].
func Apply(cmd *cobra.Command) error {
	path, file := userFile(cmd), viper.New()
	if path != "" {
		var err error
		if file, err = readFile(path); err != nil {
			return err
		}
		if err := checkKeys(file, cmd.Root()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	var errs []error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed || slices.Contains(notSettings, flag.Name) {
			return
		}
		keys := []string{flag.Name}
		if cmd.HasParent() {
			keys = []string{cmd.Name() + "." + flag.Name, flag.Name}
		}
		for _, other := range flag.Annotations[followsSetting] {
			keys = slices.Insert(keys, 1, other+"."+flag.Name)
		}
		if flag.Annotations[ownSetting] != nil {
			keys = keys[:1]
		}
		if value, source := lookUp(keys, file, path); value != nil {
			if err := set(flag, value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", source, err))
			}
		}
	})
	return errors.Join(errs...)
}

const ownSetting, followsSetting = "own-setting", "follows-setting"

// OwnSetting keeps the general setting from a flag that means something else in cmd.
func OwnSetting(cmd *cobra.Command, flag string) {
	cmd.Flags().Lookup(flag).Annotations = map[string][]string{ownSetting: {"true"}}
}

// FollowSetting puts another command's setting for a flag before the general one.
func FollowSetting(cmd *cobra.Command, flag, other string) {
	cmd.Flags().Lookup(flag).Annotations = map[string][]string{followsSetting: {other}}
}

// userFile returns the settings file that the user has chosen, or "".
func userFile(cmd *cobra.Command) string {
	named, _ := cmd.Flags().GetString("config")
	return cmp.Or(named, os.Getenv(envName("config")), findFile(Dir()))
}

func envName(key string) string {
	return "LSPPROXY_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(key))
}

// lookUp returns the value of the first of keys that is set, and where it is.
func lookUp(keys []string, file *viper.Viper, path string) (value any, source string) {
	for _, key := range keys {
		if value := os.Getenv(envName(key)); value != "" {
			return value, envName(key)
		}
	}
	for _, key := range keys {
		// A table is the section of a command that shares the flag's name.
		if _, table := file.Get(key).(map[string]any); !table && file.IsSet(key) {
			return file.Get(key), path + ": " + key
		}
	}
	return nil, ""
}

func set(flag *pflag.Flag, value any) error {
	var err error
	items, isList := value.([]any)
	slice, takesList := flag.Value.(pflag.SliceValue)
	switch {
	case isList && takesList:
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = scalar(item)
		}
		err = slice.Replace(texts)
	case isList:
		return errors.New("this takes one value, not a list")
	default:
		err = flag.Value.Set(scalar(value))
	}
	if err != nil {
		return fmt.Errorf("%q is not a valid %s: --%s is for %q", scalar(value), flag.Value.Type(), flag.Name, flag.Usage)
	}
	flag.Changed = true
	return nil
}

// scalar writes a file's value as it would be given to a flag by a shell.
func scalar(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	s := fmt.Sprint(value)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(s, "~/") {
		return filepath.Join(home, s[2:])
	}
	return s
}

// checkKeys refuses a key that is no flag of any command.
func checkKeys(file *viper.Viper, root *cobra.Command) error {
	known := map[string]bool{}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		for _, flags := range []*pflag.FlagSet{cmd.Flags(), root.PersistentFlags()} {
			flags.VisitAll(func(flag *pflag.Flag) {
				if slices.Contains(notSettings, flag.Name) {
					return
				}
				known[flag.Name] = true
				if cmd != root {
					known[cmd.Name()+"."+flag.Name] = true
				}
			})
		}
	}
	for _, key := range slices.Sorted(slices.Values(file.AllKeys())) {
		if known[key] {
			continue
		}
		if near := nearest(key, slices.Sorted(maps.Keys(known))); near != "" {
			return fmt.Errorf("unknown setting %q: did you mean %q?", key, near)
		}
		return fmt.Errorf("unknown setting %q: settings are named like the flags in lspproxy --help", key)
	}
	return nil
}

// nearest returns the first of names that differs from key only in one run of
// at most two characters, or "".
func nearest(key string, names []string) string {
	for _, name := range names {
		a, b := key, name
		for a != "" && b != "" && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		if max(len(a), len(b)) <= 2 {
			return name
		}
	}
	return ""
}

// findFile returns the settings file in dir, or "".
func findFile(dir string) string {
	for _, name := range fileNames {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); dir != "" && err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

func readFile(path string) (*viper.Viper, error) {
	extension := strings.ToLower(filepath.Ext(path))
	if !slices.Contains(fileNames, "lspproxy"+extension) {
		return nil, fmt.Errorf("%s: a settings file's name must end in .toml, .yaml or .json", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: a settings file can have at most 1 MiB", path)
	}
	file := viper.New()
	file.SetConfigType(extension[1:])
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); len(bytes.TrimSpace(data)) == 0 {
		return file, nil
	}
	if err := file.ReadConfig(bytes.NewReader(data)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return file, nil
}
