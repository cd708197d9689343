package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// settle runs a command with some flags, and describes the values that they get.
func settle(args []string) (got string) {
	root, fuzz := &cobra.Command{SilenceErrors: true, SilenceUsage: true}, &cobra.Command{Use: "fuzz"}
	root.AddCommand(fuzz)
	root.PersistentFlags().String("config", "", "")
	root.Flags().Bool("record", true, "")
	jobs, limit, tags := fuzz.Flags().Int("jobs", 1, "workers"), fuzz.Flags().Duration("hang-timeout", 0, ""), fuzz.Flags().StringSlice("tags", nil, "")
	fuzz.RunE = func(cmd *cobra.Command, _ []string) error { return Apply(cmd) }
	root.SetArgs(append([]string{"fuzz"}, args...))
	if err := root.Execute(); err != nil {
		return err.Error()
	}
	return fmt.Sprint(*jobs, *limit, *tags)
}

func TestApply(t *testing.T) {
	for _, test := range []struct{ format, file, env, args, want string }{
		{"toml", "", "", "", "1 0s []"},
		{"json", "\n", "", "", "1 0s []"},
		{"toml", "\ufeffjobs = 2\r\nrecord = false\r\ntags = ['a,b', 'c']", "", "", "2 0s [a,b c]"},
		{"toml", "jobs = 2\n[fuzz]\njobs = 3", "", "", "3 0s []"},
		{"yaml", "fuzz:\n  hang-timeout: 5s", "", "", "1 5s []"},
		{"json", `{"jobs": 2000000}`, "", "", "2000000 0s []"},
		{"toml", "[fuzz]\njobs = 3", "JOBS=4 HANG_TIMEOUT=1m", "", "4 1m0s []"},
		{"toml", "", "JOBS=4 FUZZ_JOBS=5", "", "5 0s []"},
		{"toml", "jobs = 2", "JOBS=bad", "--jobs 6", "6 0s []"},
		{"toml", "", "JOBS=many", "", `LSPPROXY_JOBS: "many" is not a valid int`},
		{"toml", "jobs = [1]", "", "", "lspproxy.toml: jobs: this takes one value"},
		{"toml", "hang_timeout = '1s'", "", "", `did you mean "hang-timeout"?`},
		{"toml", "[fuzz]\nrecord = true", "", "", `unknown setting "fuzz.record"`},
		{"toml", "jobs = ", "", "", "lspproxy.toml: toml:"},
		{"toml", strings.Repeat("#", maxFileSize+1), "", "", "at most 1 MiB"},
		{"toml", "", "", "--config missing.toml", "cannot read the settings"},
		{"toml", "", "CONFIG=x.ini", "", "must end in .toml"},
	} {
		t.Run(test.want, func(t *testing.T) {
			t.Setenv("XDG_CONFIG_HOME", t.TempDir())
			write(t, filepath.Join(Dir(), "lspproxy."+test.format), test.file)
			for variable := range strings.FieldsSeq(test.env) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("LSPPROXY_"+name, value)
			}
			if got := settle(strings.Fields(test.args)); !strings.Contains(got, test.want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestWorkspaceFilesOnlyNarrow(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "lspproxy.toml"), "snapshot-size = '1K'\nexclude = ['b']")
	write(t, filepath.Join(dir, "sub", "lspproxy.yaml"), "record: true\nsnapshot-size: 1G\nsessions: /elsewhere")
	got, warnings, err := Recording{SnapshotSize: 4096, Exclude: []string{"a"}}.Narrow(new(cobra.Command), filepath.Join(dir, "sub"))
	if err != nil || fmt.Sprint(got) != "{false 1024 [a]}" || len(warnings) != 1 || !strings.Contains(warnings[0], `ignored ["sessions"]`) {
		t.Errorf("got %v with warnings %q: %v", got, warnings, err)
	}
}

func TestAMistakenExclusionIsAnError(t *testing.T) {
	for text, meant := range map[string]string{
		"excludes = ['a']": "exclude", "exclude_paths = ['a']": "exclude", "[recording]\nexclude = ['a']": "exclude",
		"recording = false": "record", "[record]\nenabled = false": "record", "[report]\nout = 'a'": "",
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "lspproxy.toml"), text)
		_, _, err := InFolder(new(cobra.Command), dir)
		if (err == nil) != (meant == "") || err != nil && !strings.Contains(err.Error(), fmt.Sprintf("did you mean %q", meant)) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestSize(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "1025": "1025", "512k": "512KB", "8 MiB": "8MB", "2048MB": "2GB",
		"": "refused", "-1": "refused", "1.5M": "refused", "9999999999999G": "refused",
	} {
		var size Size
		got := "refused"
		if size.Set(text) == nil {
			got = size.String()
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
