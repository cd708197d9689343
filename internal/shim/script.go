package shim

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const version = 1

// A dialect is the language of one system's scripts. The values in a script are the
// only copy, so a shim that someone has edited means the same to lspproxy.
type dialect struct {
	// head takes the version, values takes the three values, and body follows.
	head, values, body string
	// unicode goes before values that are not ASCII.
	unicode string
	newline string
	// value matches an escaped value.
	value            string
	escape, unescape *strings.Replacer
}

func dialectFor(goos string) dialect {
	if goos == "windows" {
		return dialect{
			head:    "@echo off\nrem lspproxy-shim %d\nsetlocal DisableDelayedExpansion\n",
			unicode: "chcp 65001 <nul >nul\n",
			values:  "set \"shim_relay=%s\"\nset \"shim_server=%s\"\nset \"shim_sessions=%s\"\n",
			body:    batchBody, newline: "\r\n", value: `[^"]*`,
			escape: strings.NewReplacer("%", "%%"), unescape: strings.NewReplacer("%%", "%"),
		}
	}
	return dialect{
		head:   "#!/bin/sh\n# lspproxy-shim %d\n",
		values: "shim_relay='%s'\nshim_server='%s'\nshim_sessions='%s'\n",
		body:   shellBody, newline: "\n", value: `(?:[^']|'\\'')*`,
		escape: strings.NewReplacer("'", `'\''`), unescape: strings.NewReplacer(`'\''`, "'"),
	}
}

const shellBody = `
# This runs the server above through lspproxy, which records it.
case $0 in */*) shim_self=$0 ;; *) shim_self=./$0 ;; esac
[ -x "$shim_relay" ] || shim_relay=$(command -v lspproxy)
case $shim_relay in
/*) exec "$shim_relay" ${shim_sessions:+"--sessions=$shim_sessions"} -- "$shim_self" "$@" ;;
esac

# lspproxy is gone, and the server starts without it.
case $shim_server in /*) exec "$shim_server" "$@" ;; esac
is_shim() {
	read -r shim_line && [ "$shim_line" = '#!/bin/sh' ] && read -r shim_line && [ "${shim_line% *}" = '# lspproxy-shim' ]
}
set -f
IFS=:
for shim_dir in $PATH; do
	shim_next=$shim_dir/$shim_server
	case $shim_dir in /*) ;; *) continue ;; esac
	if [ -f "$shim_next" ] && [ -x "$shim_next" ] && ! is_shim 2>/dev/null <"$shim_next"; then
		exec "$shim_next" "$@"
	fi
done
printf '%s: only shims of that name are on PATH: install the server\n' "$shim_server" >&2
exit 127
`

// The arguments stay outside parentheses, which one of them could close.
const batchBody = `
rem This runs the server above through lspproxy, which records it.
if not exist "%shim_relay%" goto alone
set "shim_flag="
if defined shim_sessions set shim_flag="--sessions=%shim_sessions%\."
"%shim_relay%" %shim_flag% -- "%~f0" %*
exit /b

:alone
rem lspproxy is gone, and the server starts without it.
if not "%shim_server:\=%"=="%shim_server%" goto run
for /f "delims=" %%F in ('where "$PATH:%shim_server%" 2^>nul') do (
  if not "%%~xF"=="" findstr /b /c:"rem lspproxy-shim " "%%F" >nul || (set "shim_server=%%F" & goto run)
)
echo Only shims of this name are on PATH: install the server. 1>&2
exit /b 127

:run
"%shim_server%" %*
`

func (d dialect) script(s Shim) string {
	head := fmt.Sprintf(d.head, version)
	values := fmt.Sprintf(d.values, d.escape.Replace(s.Relay), d.escape.Replace(s.Server), d.escape.Replace(s.Sessions))
	if strings.ContainsFunc(values, func(r rune) bool { return r > unicode.MaxASCII }) {
		head += d.unicode
	}
	return strings.ReplaceAll(head+values+d.body, "\n", d.newline)
}

func parse(script string) (Shim, error) {
	lines := strings.SplitN(script, "\n", 3)
	if len(lines) < 3 {
		return Shim{}, ErrNotShim
	}
	words := strings.Fields(lines[1])
	if len(words) != 3 || words[1] != "lspproxy-shim" {
		return Shim{}, ErrNotShim
	}
	if n, _ := strconv.Atoi(words[2]); n > version {
		return Shim{}, fmt.Errorf("the shim has version %d and this lspproxy reads up to %d: upgrade lspproxy", n, version)
	}
	d := dialectFor("")
	if words[0] == "rem" {
		d = dialectFor("windows")
	}
	pattern := strings.NewReplacer("%s", "("+d.value+")", "\n", `\r?\n`).Replace(d.values)
	m := regexp.MustCompile(pattern).FindStringSubmatch(lines[2])
	if m == nil || m[2] == "" {
		return Shim{}, errors.New("the shim is damaged: make it again with lspproxy shim")
	}
	return Shim{Relay: d.unescape.Replace(m[1]), Server: d.unescape.Replace(m[2]), Sessions: d.unescape.Replace(m[3])}, nil
}
