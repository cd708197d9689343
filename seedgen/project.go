package seedgen

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// A budget is an amount of files.
type budget struct{ files, bytes int }

var (
	// caseBudget is what a server loads in about a second. The files that steps
	// use are kept even beyond it.
	caseBudget = budget{400, 2 << 20}
	// halfBudget keeps one crowded folder from using up what imports need.
	halfBudget = budget{caseBudget.files / 2, caseBudget.bytes / 2}
	// projectBudget does the same for a repository of hundreds of modules.
	projectBudget = budget{caseBudget.files / 8, caseBudget.bytes / 4}
	// A recorded workspace within smallBudget is kept whole.
	smallBudget = budget{48, 256 << 10}
)

// A project chooses the files of a workspace that some of them need.
type project struct {
	read func(name string) (string, bool)
	// maxSiblings, if set, is the most files that a folder can hold and still be
	// taken for one program rather than a collection of them.
	maxSiblings int

	listed    map[string]bool
	byFolder  map[string][]string
	byName    map[string][]string // files by name and stem, folders by name and "/"
	configs   []string            // shallowest first
	modules   map[string]string
	mentioned map[string]mentions
	databases map[string]*database
}

func newProject(read func(string) (string, bool)) *project {
	return &project{read: read, databases: map[string]*database{}}
}

// list sets the workspace's files.
func (p *project) list(names []string) {
	if p.listed != nil && len(names) == len(p.listed) && !slices.ContainsFunc(names, func(n string) bool { return !p.listed[n] }) {
		return
	}
	p.listed, p.mentioned, p.configs = map[string]bool{}, map[string]mentions{}, nil
	p.byFolder, p.byName = map[string][]string{}, map[string][]string{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		p.listed[name] = true
		if workspace.IsProjectFile(name) {
			p.configs = append(p.configs, name)
			continue
		}
		dir := path.Dir(name)
		keys := []string{path.Base(name), path.Base(withoutExt(name))}
		if p.byFolder[dir] = append(p.byFolder[dir], name); len(p.byFolder[dir]) == 1 {
			p.byName[path.Base(dir)+"/"] = append(p.byName[path.Base(dir)+"/"], dir)
		}
		for _, key := range slices.Compact(keys) {
			p.byName[key] = append(p.byName[key], name)
		}
	}
	slices.SortStableFunc(p.configs, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	p.modules = p.findModules()
}

// A selection is the files chosen so far.
type selection struct {
	*project
	files map[string]string
	bytes int
	// unread are the chosen sources whose mentions have not been followed.
	unread []string
}

// gather returns the used files and what they need, by path.
func (p *project) gather(used []string) map[string]string {
	s := selection{project: p, files: map[string]string{}}
	unlimited := budget{len(used) + len(p.listed), 1 << 30}
	for _, name := range used {
		s.add(name, unlimited)
	}
	spent := budget{len(s.files), s.bytes}
	for _, name := range p.configs {
		if path.Base(name) == databaseName {
			continue
		}
		limit := budget{spent.files + projectBudget.files, spent.bytes + projectBudget.bytes}
		if dir := path.Dir(name); dir == "." || slices.ContainsFunc(used, func(u string) bool { return strings.HasPrefix(u, dir+"/") }) {
			limit = unlimited
		}
		s.add(name, limit)
	}
	for _, limit := range []budget{halfBudget, caseBudget} {
		for _, name := range used {
			s.addSiblings(name, limit)
		}
		s.followMentions()
	}
	s.addDatabases()
	return s.files
}

func (s *selection) add(name string, limit budget) {
	if _, chosen := s.files[name]; chosen || len(s.files) >= limit.files {
		return
	}
	if content, ok := s.read(name); ok && s.bytes+len(content) <= limit.bytes {
		s.files[name], s.bytes = content, s.bytes+len(content)
		if !workspace.IsProjectFile(name) {
			s.unread = append(s.unread, name)
		}
	}
}

func (s *selection) addSiblings(name string, limit budget) {
	siblings := s.sourcesIn(path.Dir(name), name)
	if s.maxSiblings > 0 && len(siblings) > s.maxSiblings {
		return
	}
	for _, sibling := range siblings {
		if !isTest(sibling) || isTest(name) {
			s.add(sibling, limit)
		}
	}
}

// followMentions goes breadth first, so direct needs are met before remote ones.
func (s *selection) followMentions() {
	for ; len(s.unread) > 0; s.unread = s.unread[1:] {
		for _, name := range s.mentions(s.unread[0], s.files[s.unread[0]]) {
			s.add(name, caseBudget)
		}
	}
}

// sourcesIn lists the files of dir that are in the language of the file like.
func (p *project) sourcesIn(dir, like string) []string {
	var names []string
	for _, name := range p.byFolder[dir] {
		if sameLanguage(name, like) {
			names = append(names, name)
		}
	}
	return names
}

// sameLanguage counts languages with the same imports, such as C and C++, as one.
func sameLanguage(a, b string) bool {
	if path.Ext(a) == path.Ext(b) {
		return true
	}
	x, y := syntax.ByPath(a), syntax.ByPath(b)
	return x != nil && y != nil && (x == y || len(x.HeaderKinds) > 0 && slices.Equal(x.HeaderKinds, y.HeaderKinds))
}

// isTest reports whether a file's name says that no other file needs it.
func isTest(name string) bool {
	stem := withoutExt(path.Base(name))
	return strings.HasSuffix(stem, "_test") || strings.HasSuffix(stem, ".test") || strings.HasPrefix(stem, "test_")
}

func withoutExt(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
