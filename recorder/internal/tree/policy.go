package tree

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// freshness is how long a policy believes what it has read. A new lspproxy.toml
// thus needs no restart, and typing costs a few system calls in this time.
const freshness = 2 * time.Second

// Limits are what one settings file says about recording.
type Limits struct {
	Skip         bool
	SnapshotSize int64
	Exclude      []string
}

// A Policy knows which files are excluded, by the user or by the settings in any
// folder above them, under their own path or the one that links lead to. Its
// paths are the system's absolute ones. It is safe for concurrent use.
type Policy struct {
	user       Limits
	read       func(dir string) (Limits, error)
	restricted atomic.Bool

	mu      sync.Mutex
	roots   []string
	loaded  time.Time
	zones   map[string]*zone
	real    map[string]string
	decided map[string]bool
	// compiled spares the user's patterns from being compiled at each reload.
	compiled map[string]rules
}

// A zone is what holds in a folder, given all those above it.
type zone struct {
	closed bool
	// Each of lists excludes by itself: a "!" takes nothing from another list.
	lists        []rules
	inRoot       bool
	skip         bool
	snapshotSize int64
	err          error
}

// NewPolicy returns the policy of a user's limits, narrowed by what read finds in
// each folder. A nil read finds nothing.
func NewPolicy(user Limits, read func(dir string) (Limits, error)) *Policy {
	if read == nil {
		read = func(string) (Limits, error) { return Limits{SnapshotSize: math.MaxInt64}, nil }
	}
	p := &Policy{user: user, read: read, compiled: map[string]rules{}}
	// What a pattern matches can be anywhere that a server reads, and no walk finds it in time.
	p.restricted.Store(len(user.Exclude) > 0)
	return p
}

// AddRoot names a workspace folder, to which the user's patterns are relative.
func (p *Policy) AddRoot(dir string) {
	defer p.lock()()
	for _, root := range []string{dir, p.resolve(dir)} {
		if !slices.Contains(p.roots, root) {
			p.roots = append(p.roots, root)
		}
	}
	p.forget()
	p.zone(dir)
	p.zone(p.resolve(dir))
}

// Refresh makes the next answers come from the disk as it is now.
func (p *Policy) Refresh() {
	defer p.lock()()
	p.forget()
}

// Limits returns whether the project at dir has opted out, and its snapshot's
// budget. The error is that of a settings file that cannot be read.
func (p *Policy) Limits(dir string) (skip bool, snapshotSize int64, err error) {
	defer p.lock()()
	named, target := p.zone(dir), p.zone(p.resolve(dir))
	if err = named.err; err == nil {
		err = target.err
	}
	return named.skip || target.skip, min(named.snapshotSize, target.snapshotSize), err
}

// Restricted reports whether the user, or a project that the policy has met, excludes
// something. A server may have read it.
func (p *Policy) Restricted() bool { return p.restricted.Load() }

// Withholds reports whether nothing about the document or folder at abs may be
// stored, because it is excluded or a likely secret.
func (p *Policy) Withholds(abs string) bool {
	defer p.lock()()
	withheld, known := p.decided[abs]
	if !known {
		info, err := os.Stat(abs)
		isDir := err == nil && info.IsDir()
		withheld = slices.ContainsFunc([]string{abs, p.resolve(abs)}, func(name string) bool {
			return p.matches(name, isDir) || !isDir && p.isSecret(name)
		})
		p.decided[abs] = withheld
	}
	return withheld
}

// excludes is for a walk, which follows links by itself and has its own idea of secrets.
func (p *Policy) excludes(abs string, isDir bool) bool {
	defer p.lock()()
	target := filepath.Join(p.resolve(filepath.Dir(abs)), filepath.Base(abs))
	return p.matches(abs, isDir) || target != abs && p.matches(target, isDir)
}

func (p *Policy) lock() (unlock func()) {
	if p.mu.Lock(); time.Since(p.loaded) > freshness {
		p.forget()
	}
	return p.mu.Unlock
}

func (p *Policy) forget() {
	p.loaded, p.zones, p.real, p.decided = time.Now(), map[string]*zone{}, map[string]string{}, map[string]bool{}
}

func (p *Policy) matches(abs string, isDir bool) bool {
	if !filepath.IsAbs(abs) {
		return false
	}
	if isDir {
		return p.zone(abs).closed
	}
	in := p.zone(filepath.Dir(abs))
	return in.covers(abs, false) || !in.inRoot && p.matchesOutside(abs)
}

func (z *zone) covers(abs string, isDir bool) bool {
	return z.closed || slices.ContainsFunc(z.lists, func(rs rules) bool { return rs.match(abs, isDir) })
}

// matchesOutside applies the user's patterns to a file that is in no workspace.
func (p *Policy) matchesOutside(abs string) bool {
	rs := p.userRules(filepath.VolumeName(abs) + string(filepath.Separator))
	for name, isDir := abs, false; name != filepath.Dir(name); name, isDir = filepath.Dir(name), true {
		if rs.match(name, isDir) {
			return true
		}
	}
	return false
}

func (p *Policy) userRules(base string) rules {
	if _, ok := p.compiled[base]; !ok {
		p.compiled[base] = exclusions(base, p.user.Exclude)
	}
	return p.compiled[base]
}

func (p *Policy) zone(dir string) *zone {
	if z := p.zones[dir]; z != nil {
		return z
	}
	z := &zone{skip: p.user.Skip, snapshotSize: p.user.SnapshotSize}
	if parent := filepath.Dir(dir); parent != dir {
		above := p.zone(parent)
		*z = *above
		z.closed = above.covers(dir, true)
	} else {
		z.add(exclusions(dir, absolutePatterns(dir, p.user.Exclude)))
	}
	if slices.Contains(p.roots, dir) {
		z.inRoot = true
		z.add(p.userRules(dir))
	}
	own, err := p.read(dir)
	if err != nil {
		z.err, own.Skip = err, true // It may have been meant to exclude anything.
	}
	if own.Skip || len(own.Exclude) > 0 {
		p.restricted.Store(true)
	}
	z.add(exclusions(dir, own.Exclude))
	z.closed, z.snapshotSize = z.closed || own.Skip, min(z.snapshotSize, own.SnapshotSize)
	z.skip = z.skip || z.closed
	p.zones[dir] = z
	return z
}

func (z *zone) add(rs rules) {
	if len(rs) > 0 {
		z.lists = append(slices.Clip(z.lists), rs)
	}
}

// absolutePatterns returns those that can be read as paths from top, such as
// /home/me/clients. One like /build means a workspace's own folder.
func absolutePatterns(top string, patterns []string) (absolute []string) {
	for _, pattern := range patterns {
		rest, ok := strings.CutPrefix(pattern, top)
		if rest = filepath.ToSlash(rest); ok && strings.Contains(strings.Trim(rest, "/"), "/") {
			absolute = append(absolute, "/"+rest)
		}
	}
	return absolute
}

// resolve follows the links in as much of abs as exists.
func (p *Policy) resolve(abs string) string {
	target, known := p.real[abs]
	if parent := filepath.Dir(abs); !known && parent == abs {
		return abs
	} else if !known {
		target = filepath.Join(p.resolve(parent), filepath.Base(abs))
		if info, err := os.Lstat(target); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			if followed, err := filepath.EvalSymlinks(target); err == nil {
				target = followed
			}
		}
		p.real[abs] = target
	}
	return target
}

// isSecret goes by a document's name, and by those of its folders within a
// workspace. Source code is what a server is for, even if called credentials.go.
func (p *Policy) isSecret(abs string) bool {
	if _, isSource := Family(abs); isSource {
		return false
	}
	for _, root := range p.roots {
		if rel, err := filepath.Rel(root, abs); err == nil && filepath.IsLocal(rel) {
			return slices.ContainsFunc(strings.Split(rel, string(filepath.Separator)), isSecret)
		}
	}
	return isSecret(filepath.Base(abs))
}
