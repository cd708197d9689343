package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"path"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder/internal/tree"
)

const (
	// maxListed bounds the time and memory that a huge workspace takes. Linux's
	// source has about twice as many files.
	maxListed = 50_000
	// maxOpenedQueue is above the number of files that editors restore at once.
	maxOpenedQueue = 1024
)

// A snapshot copies workspace files into the session, and then their changes.
// One goroutine owns it.
//
// The budget goes first to project files, which get half of it at most. Each
// opened file then gets half of what is left for its imports and neighbours, so
// that one opened late still gets some. A quarter can go to other sources of its
// language, nearest first.
type snapshot struct {
	recorder *Recorder
	root     string
	tree     *tree.Tree
	deep     bool // whether to enter subfolders

	budget, spent    int64
	spentOnOthers    int64
	spentOnChanges   int64
	seed             maphash.Seed
	copied           map[string]uint64 // the hash of each file's last text; 0 once removed
	followed         map[string]bool   // files whose imports have been copied
	families         map[string]bool
	openedFolders    map[string]bool
	largeDatabases   []string
	gaps             map[string]bool
	watcher          *fsnotify.Watcher
	watched          map[string]bool
	queue            chan string
	ctx              context.Context
	cancel           func()
	finishing, ended chan struct{}
	resumed          chan struct{}
}

func startSnapshot(r *Recorder, root string, deep bool, budget int64, policy *tree.Policy) *snapshot {
	s := &snapshot{
		recorder: r, root: root, deep: deep, budget: budget, seed: maphash.MakeSeed(),
		copied: map[string]uint64{}, families: map[string]bool{}, openedFolders: map[string]bool{},
		followed: map[string]bool{}, gaps: map[string]bool{}, watched: map[string]bool{},
		queue: make(chan string, maxOpenedQueue), finishing: make(chan struct{}), ended: make(chan struct{}),
		resumed: make(chan struct{}, 1),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	r.spawn(s.ended, func() {
		s.tree = tree.New(root, r.options.Dir, policy)
		s.run()
	})
	return s
}

// opened asks for the files around rel. It never waits.
func (s *snapshot) opened(rel string) {
	select {
	case s.queue <- rel:
	default:
	}
}

// finish waits for the work that has been asked for, and reports whether it got done.
func (s *snapshot) finish() bool {
	close(s.finishing)
	defer s.cancel()
	select {
	case <-s.ended:
		return true
	case <-time.After(s.recorder.options.patience / 2):
		return false
	}
}

// walk lists the folders beneath top, shallowest first, and calls visit for each file.
func (s *snapshot) walk(top string, visit func(rel string)) {
	for queue, listed := []string{top}, 0; len(queue) > 0 && s.ctx.Err() == nil; queue = queue[1:] {
		if listed > maxListed {
			s.gap(fmt.Sprintf("the workspace has over %d files, and only the shallowest were looked at", maxListed))
			return
		}
		if dir := queue[0]; len(s.watched) < maxWatches/2 && !s.tree.Ignored(path.Dir(dir)) {
			s.watch(dir)
		}
		files, folders := s.tree.List(queue[0])
		for _, rel := range files {
			visit(rel)
		}
		if listed += len(files) + len(folders); s.deep {
			queue = append(queue, folders...)
		}
	}
}

func (s *snapshot) copyProjectFile(rel string) {
	if !workspace.IsProjectFile(rel) {
		return
	}
	// No one file, such as a lock file, may take the room of all the others.
	_, err := s.copy(rel, min(s.spent+s.budget/4, s.budget/2))
	if errors.Is(err, tree.ErrTooLarge) && path.Base(rel) == tree.CompileCommands {
		s.largeDatabases = append(s.largeDatabases, rel)
	}
}

// copyAround copies what a server needs to make sense of the opened file.
func (s *snapshot) copyAround(opened string) {
	dir := path.Dir(opened)
	if !s.deep && dir != "." {
		return
	}
	for above := dir; above != "."; above = path.Dir(above) {
		s.copyProjectFilesIn(above)
	}
	s.copyProjectFilesIn(".")
	if !s.openedFolders[dir] {
		s.openedFolders[dir] = true
		s.copyLargeDatabases()
	}
	family, _ := tree.Family(opened)
	var kin []string
	for _, rel := range s.tree.Files() {
		if !s.followed[rel] && family != "" && familyOf(rel) == family {
			kin = append(kin, rel)
		}
	}
	slices.SortStableFunc(kin, func(a, b string) int { return cmp.Compare(tree.Distance(opened, a), tree.Distance(opened, b)) })
	ceiling := s.spent + (s.budget-s.spent)/2
	s.copyWithImports([]string{opened}, opened, ceiling)
	s.copyWithImports(slices.DeleteFunc(slices.Clone(kin), func(rel string) bool { return path.Dir(rel) != dir }), opened, ceiling)
	if family != "" && !s.families[family] {
		s.families[family] = true
		s.copyOthers(kin)
	}
}

func familyOf(rel string) string {
	family, _ := tree.Family(rel)
	return family
}

// copyProjectFilesIn lets the files that govern an opened one go past the
// share of project files.
func (s *snapshot) copyProjectFilesIn(dir string) {
	if s.openedFolders[dir] {
		return
	}
	files, _ := s.tree.List(dir)
	for _, rel := range files {
		if workspace.IsProjectFile(rel) && !slices.Contains(s.largeDatabases, rel) {
			_, _ = s.copy(rel, s.spent+(s.budget-s.spent)/2)
		}
	}
}

func (s *snapshot) copyWithImports(queue []string, opened string, ceiling int64) {
	for ; len(queue) > 0 && s.ctx.Err() == nil; queue = queue[1:] {
		next := queue[0]
		if s.followed[next] {
			continue
		}
		source, err := s.copy(next, ceiling)
		if err != nil && next != opened {
			continue
		}
		if source == "" { // It was copied before, or only its imports fit.
			source, _ = s.tree.Read(next, s.budget)
		}
		s.followed[next] = true
		queue = append(queue, s.tree.Imports(next, source)...)
	}
}

func (s *snapshot) copyOthers(files []string) {
	// After this many files that do not fit, what is left is not worth a search.
	for misses := 0; len(files) > 0 && misses < 100; files = files[1:] {
		before := s.spent
		if _, err := s.copy(files[0], min(s.spent+s.budget/4-s.spentOnOthers, s.budget*3/4)); errors.Is(err, tree.ErrTooLarge) {
			misses++
		}
		s.spentOnOthers += s.spent - before
	}
}

func (s *snapshot) copyLargeDatabases() {
	for _, rel := range s.largeDatabases {
		if _, again := s.copied[rel]; again {
			s.copyChange(rel)
		} else if text, err := s.read(s.commands, rel, (s.budget-s.spent)/4); err == nil {
			s.spent += s.write(File, rel, text)
		}
	}
}

// copy records rel as it was at the start, and returns its text, unless that is
// done already or would bring the total spent over ceiling.
func (s *snapshot) copy(rel string, ceiling int64) (string, error) {
	if _, done := s.copied[rel]; done || s.ctx.Err() != nil {
		return "", nil
	}
	text, err := s.read(s.tree.Read, rel, min(ceiling-s.spent, maxMessage))
	if err != nil {
		return "", err
	}
	s.watch(path.Dir(rel))
	s.spent += s.write(File, rel, text)
	return text, nil
}
