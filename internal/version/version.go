// Package version says which build of lspproxy this is, however it was built.
package version

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
)

// next is the release that a build without a tag leads up to.
const next = "0.1.0"

// stamp is a module version, which the Makefile gives the linker.
var stamp string

// pseudo matches the version that Go makes up for a commit without a tag.
var pseudo = regexp.MustCompile(`[-.](\d{4})(\d\d)(\d\d)\d{6}-([0-9a-f]{12})(\+dirty)?$`)

// String returns the version, which is one word, and then what a bug report needs.
func String() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	info.Main.Version = cmp.Or(stamp, info.Main.Version)
	return describe(info)
}

func describe(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	commit, date := settings["vcs.revision"], settings["vcs.time"]
	number, tagged := strings.CutPrefix(info.Main.Version, "v")
	if m := pseudo.FindStringSubmatch(number); m != nil {
		tagged, commit, date = false, m[4], strings.Join(m[1:4], "-")
		settings["vcs.modified"] = strconv.FormatBool(m[5] != "")
	}
	if !tagged {
		number = next + "-dev"
	}
	if !tagged && commit != "" {
		number += fmt.Sprintf("+%.12s%s", commit, map[string]string{"true": ".dirty"}[settings["vcs.modified"]])
	}
	details := []string{
		cmp.Or(info.GoVersion, runtime.Version()), runtime.GOOS + "/" + runtime.GOARCH,
		cmp.Or(map[string]string{"0": "without grammars"}[settings["CGO_ENABLED"]], "with grammars"),
	}
	if date != "" {
		details = append([]string{fmt.Sprintf("%.10s", date)}, details...)
	}
	return fmt.Sprintf("%s (%s)", number, strings.Join(details, ", "))
}
