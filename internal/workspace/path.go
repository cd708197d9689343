package workspace

import (
	"encoding/json"
	"path"
	"path/filepath"
	"strings"

	"go.lsp.dev/uri"
)

// OutsideDir is the folder that stands for everything outside the root.
const OutsideDir = "_outside"

// Root returns the workspace root that the parameters of initialize name, in
// the form of [FilePath], or "" if they name none. Of several folders it is the
// first.
func Root(initializeParams []byte) string {
	var p struct {
		WorkspaceFolders  []struct{ URI string }
		RootURI, RootPath string
	}
	_ = json.Unmarshal(initializeParams, &p) // A member of the wrong type leaves the others usable.
	for _, folder := range p.WorkspaceFolders {
		if root, ok := FilePath(folder.URI); ok {
			return root
		}
	}
	if root, ok := FilePath(p.RootURI); ok {
		return root
	}
	if hasDrive(p.RootPath) {
		return cleanPath("/" + strings.ReplaceAll(p.RootPath, `\`, "/"))
	}
	if path.IsAbs(p.RootPath) {
		return cleanPath(p.RootPath)
	}
	return ""
}

// RootOf returns the root that the first opened document gives a session whose
// editor names none: its folder, or "" if it is not a file.
func RootOf(documentURI string) string {
	if abs, ok := FilePath(documentURI); ok {
		return path.Dir(abs)
	}
	return ""
}

// FilePath returns the clean absolute path that a file URI names, with forward
// slashes and any drive letter in lower case, on whichever system it was written.
func FilePath(documentURI string) (string, bool) {
	if len(documentURI) < len("file:") || !strings.EqualFold(documentURI[:len("file:")], "file:") {
		return "", false
	}
	u, err := uri.Parse("file:" + documentURI[len("file:"):])
	if err != nil {
		return "", false
	}
	if host := u.Authority(); host != "" && host != "localhost" {
		return "/" + path.Clean("/"+host+"/"+u.Path()), true
	}
	return cleanPath("/" + u.Path()), true
}

func cleanPath(abs string) string {
	abs = path.Clean(abs)
	if hasDrive(abs[1:]) {
		return strings.ToLower(abs[1:2]) + abs[2:]
	}
	return abs
}

func hasDrive(p string) bool {
	return len(p) >= 2 && p[1] == ':' && p[0]|0x20 >= 'a' && p[0]|0x20 <= 'z' &&
		(len(p) == 2 || p[2] == '/' || p[2] == '\\')
}

// Relative returns the path of a URI relative to root, which is "." for the
// root itself. Any other URI gets a path under [OutsideDir], and inside is
// false. The result never leads out of the folder that it is joined to.
func Relative(root, documentURI string) (rel string, inside bool) {
	abs, isFile := FilePath(documentURI)
	if !isFile {
		abs = strings.Replace(documentURI, ":", "/", 1)
	} else if root != "" {
		if abs == root {
			return ".", true
		}
		rel, ok := strings.CutPrefix(abs, strings.TrimSuffix(root, "/")+"/")
		if ok && filepath.IsLocal(rel) && !strings.Contains(rel, "\x00") {
			return rel, true
		}
	}
	portable := strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, abs)
	if portable = path.Clean("/" + portable); portable == "/" {
		portable = "/_"
	}
	return OutsideDir + portable, false
}
