package timeline

import (
	"errors"
	"fmt"
	"os"
	"path"
)

// WriteDocuments writes each document's last text under dir, and nowhere else
// even if dir holds symbolic links. One that fails does not stop the others.
func (s *Session) WriteDocuments(dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s holds files, which the recorded ones could replace: name a new folder", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var errs []error
	for _, doc := range s.Documents {
		err := root.MkdirAll(path.Dir(doc.Path), 0o777)
		if err == nil {
			err = root.WriteFile(doc.Path, []byte(doc.Text), 0o666)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("cannot write under %s: %w", dir, err))
		}
	}
	return errors.Join(errs...)
}
