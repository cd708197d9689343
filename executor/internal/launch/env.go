package launch

import (
	"os"
	"slices"
	"strings"
)

func (s *Spec) environment() []string {
	if s.Env == nil {
		return os.Environ()
	}
	return s.Env
}

// Getenv returns a variable of the server's environment.
func (s *Spec) Getenv(name string) string {
	for _, entry := range s.environment() {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Setenv sets a variable of the server's environment, in a copy of Env.
func (s *Spec) Setenv(name, value string) {
	others := slices.DeleteFunc(slices.Clone(s.environment()), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	s.Env = append(others, name+"="+value)
}
