package logimport

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

var (
	goImport    = regexp.MustCompile(`(?m)^(?:import)?[ \t]*(?:[\w.]+ +)?"([\w.~-]+(?:/[\w.~-]+)+)"`)
	windowsPath = regexp.MustCompile(`[A-Za-z]:\\`)
)

// standIns make the project files that a log tells enough about. Each returns
// "" if it does not apply to the documents at paths.
var standIns = []struct {
	name, origin string
	make         func(a *audit, root string, paths []string) string
	// exact is set if it is better than the same file from another checkout.
	exact bool
}{
	{"compile_commands.json", "made from the compile commands in the log", compilationDatabase, true},
	{"go.mod", "made up", goModule, false},
}

// addFiles gives the session a workspace, around the documents at paths.
func (r *repair) addFiles(a *audit, checkout *checkout, paths []string) {
	files := checkout.near(paths)
	if checkout == nil {
		r.notes = append(r.notes, "no workspace files but the opened ones: if the failure needs others, add them with --workspace DIR")
	} else {
		// Its own compile commands name the folder where it is now.
		r.files = append(r.files, recorder.Event{Kind: recorder.Alias, Text: checkout.dir})
		if checkout.partial {
			r.notes = append(r.notes, "the workspace is large, so only the files nearest to the documents were copied")
		}
	}
	for _, s := range standIns {
		named := func(p string) bool { return path.Base(p) == s.name }
		if slices.ContainsFunc(paths, named) || !s.exact && slices.ContainsFunc(slices.Collect(maps.Keys(files)), named) {
			continue
		}
		if text := s.make(a, r.root, paths); text != "" {
			files[s.name] = text
			r.notes = append(r.notes, s.name+" is "+s.origin)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		r.files = append(r.files, recorder.Event{Kind: recorder.File, Path: name, Text: files[name]})
	}
}

// portablePath spells an absolute path of any system as roots are spelled.
func portablePath(name string) string {
	params, _ := json.Marshal(map[string]string{"rootPath": name})
	return workspace.Root(params)
}

// compilationDatabase keeps the reporter's language standard, macros and include
// paths, which a crash often needs.
func compilationDatabase(a *audit, root string, _ []string) string {
	inside := func(name string) bool { return root != "" && strings.HasPrefix(name+"/", root+"/") }
	var commands []compileCommand
	for _, c := range a.stderr.compiled {
		if c.File, c.Directory = portablePath(c.File), portablePath(c.Directory); !inside(c.File) {
			continue
		}
		if !inside(c.Directory) {
			c.Directory = root
		}
		c.Arguments = slices.Clone(c.Arguments)
		for i, word := range c.Arguments {
			if windowsPath.MatchString(word) {
				c.Arguments[i] = strings.ReplaceAll(word, `\`, "/")
			}
		}
		commands = append(commands, c)
	}
	if commands == nil {
		return ""
	}
	text, _ := json.MarshalIndent(commands, "", "  ")
	return string(text) + "\n"
}

func (a *audit) noteImports(text string) {
	for _, m := range goImport.FindAllStringSubmatch(text[:min(len(text), 16<<10)], -1) {
		put(a.imports, clip(m[1]), true)
	}
}

// goModule names the module so that the opened packages can import each other.
func goModule(a *audit, _ string, paths []string) string {
	if !slices.ContainsFunc(paths, func(p string) bool { return path.Ext(p) == ".go" }) {
		return ""
	}
	folders := map[string]bool{}
	for _, p := range paths {
		folders[path.Dir(p)] = true
	}
	starter := syntax.ByName("go").Project["go.mod"]
	module, longest := "", 0
	for _, imported := range slices.Sorted(maps.Keys(a.imports)) {
		for i, c := range imported {
			// A first element without a dot is most often the standard library's.
			if size := len(imported) - i + when(strings.Contains(imported[:i], "."), headSize); c == '/' && folders[imported[i+1:]] && size > longest {
				module, longest = imported[:i], size
			}
		}
	}
	if _, rest, _ := strings.Cut(starter, "\n"); module != "" {
		return "module " + module + "\n" + rest
	}
	return starter
}
