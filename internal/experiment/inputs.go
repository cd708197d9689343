package experiment

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

// A server is a command, and its part of the inputs.
type server struct {
	name    string
	command []string
	// recordings are as each of them ends.
	recordings []*testcase.Case
	// files is the folder that holds their files.
	files string
	// setup tells whether trials of two runs may be compared.
	setup string
}

func (e *experiment) readInputs(ctx context.Context) (list []*server, err error) {
	inputs, err := seedgen.Whole(ctx, e.Paths, e.Log)
	if err != nil {
		return nil, err
	}
	var cases []*testcase.Case
	for _, in := range inputs {
		cases = append(cases, in.Cases...)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("there are no recordings in %s", strings.Join(e.Paths, ", "))
	}
	for _, command := range e.Servers {
		choice, err := servers.Choose(command, cases, e.Log)
		if err != nil {
			return nil, err
		}
		s := &server{name: preset.ProgramName(command), command: command}
		if slices.ContainsFunc(list, func(other *server) bool { return other.name == s.name }) {
			return nil, fmt.Errorf("two servers are named %q: give one another name with a link", s.name)
		}
		for _, c := range cases {
			if choice.Suits(c) {
				s.recordings = append(s.recordings, c.Fold(len(c.Steps)))
			}
		}
		if s.setup, err = s.digest(); err != nil {
			return nil, fmt.Errorf("cannot read the server: %w", err)
		}
		list = append(list, s)
	}
	return list, nil
}

// digest leaves out paths, so that an experiment can go on elsewhere.
func (s *server) digest() (string, error) {
	path, err := exec.LookPath(s.command[0])
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", s.command[1:])
	for _, c := range s.recordings {
		for _, f := range c.Files {
			fmt.Fprintf(sum, "%q%q", f.Path, f.Text)
		}
	}
	_, err = io.Copy(sum, program)
	return fmt.Sprintf("%.8x", sum.Sum(nil)), err
}

// writeFiles makes a project on disk of each recording.
func (s *server) writeFiles(dir string) (err error) {
	if s.files, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.RemoveAll(s.files); err != nil {
		return err
	}
	for i, c := range s.recordings {
		root := filepath.Join(s.files, strconv.Itoa(i+1))
		for _, f := range c.Files {
			path := filepath.Join(root, filepath.FromSlash(f.Path))
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return err
			}
			if err := os.WriteFile(path, []byte(strings.ReplaceAll(f.Text, testcase.Root, filepath.ToSlash(root))), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}
