package hub

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
)

// A key is a folder with a file for its revision. Only one writer can create the next.
func keyDir(key string) string { return "values/" + key }

func revisionFile(key string, revision uint64) string {
	return keyDir(key) + "/" + strconv.FormatUint(revision, 10)
}

// revisions returns 0 and then those of a key, in order.
func revisions(root *os.Root, key string) ([]uint64, error) {
	names, err := list(root, keyDir(key))
	found := []uint64{0}
	for _, name := range names {
		if n, err := strconv.ParseUint(name, 10, 62); err == nil && name[0] != '0' {
			found = append(found, n)
		}
	}
	slices.Sort(found)
	return found, err
}

func (f *folder) load(ctx context.Context, key string) (v value, err error) {
	root, err := f.enter()
	if err != nil {
		return v, err
	}
	defer root.Close()
	for ctx.Err() == nil {
		all, err := revisions(root, key)
		if err != nil || slices.Max(all) == v.revision {
			return v, err
		}
		v.revision = slices.Max(all)
		file, info, err := openRegular(root, revisionFile(key, v.revision))
		if errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) {
			continue // It has just been replaced, or else it counts as empty.
		} else if err != nil {
			return v, err
		}
		v.written = info.ModTime()
		v.data, err = io.ReadAll(io.LimitReader(file, maxRecord))
		return v, errors.Join(err, file.Close())
	}
	return v, ctx.Err()
}

func (f *folder) swap(_ context.Context, key string, data []byte, revision uint64) (uint64, error) {
	root, err := f.enter()
	if err != nil {
		return 0, err
	}
	defer root.Close()
	if err := f.create(root, revisionFile(key, revision+1), data); err != nil {
		return 0, err
	}
	all, err := revisions(root, key)
	if err != nil {
		return 0, err
	}
	last := slices.Max(all)
	for _, old := range all[1:] {
		if old != last {
			_ = root.Remove(revisionFile(key, old)) // The next writer tries again.
		}
	}
	// A writer that is far behind finds its number free, because old ones are removed.
	if last != revision+1 {
		return 0, errConflict
	}
	return last, nil
}

func (f *folder) keys(_ context.Context, beneath string) ([]string, error) {
	root, err := f.enter()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	names, err := list(root, keyDir(beneath))
	var keys []string
	for _, name := range names {
		if isWord(name) {
			keys = append(keys, beneath+"/"+name)
		}
	}
	return keys, err
}
