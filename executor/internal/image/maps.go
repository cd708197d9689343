package image

import (
	"fmt"
	"os"
	"strings"
)

// Mapping is a line of /proc/PID/maps.
type Mapping struct {
	Start, End  uint64 // addresses in the process
	Permissions string
	Offset      uint64
	Path        string
}

// ParseMapping reads one line of a maps file.
func ParseMapping(line string) (m Mapping, ok bool) {
	const columns = 6 // The last is the path, which may hold spaces.
	fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", columns)
	if len(fields) == columns {
		m.Path = strings.ReplaceAll(strings.TrimLeft(fields[columns-1], " "), `\012`, "\n")
	}
	_, err := fmt.Sscanf(line, "%x-%x %s %x", &m.Start, &m.End, &m.Permissions, &m.Offset)
	return m, err == nil
}

// CodeMappings returns the executable mappings of a process, and none if it
// is gone.
func CodeMappings(pid int) []Mapping {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	var code []Mapping
	for line := range strings.Lines(string(text)) {
		if _, rest, _ := strings.Cut(line, " "); len(rest) < 3 || rest[2] != 'x' {
			continue
		}
		if m, ok := ParseMapping(line); ok {
			code = append(code, m)
		}
	}
	return code
}

// EntryPoint returns the address in a process at which its program begins,
// or 0 if the process is gone or has not finished exec.
func EntryPoint(pid int) uint64 {
	const atEntry = 9
	return auxiliary(pid, atEntry)
}

// LoaderBase returns the address of a process's dynamic loader, or 0 if it has none.
func LoaderBase(pid int) uint64 {
	const atBase = 7
	return auxiliary(pid, atBase)
}

func auxiliary(pid int, key uint64) uint64 {
	auxv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/auxv", pid))
	for pairs := words(auxv); len(pairs) >= 2; pairs = pairs[2:] {
		if pairs[0] == key {
			return pairs[1]
		}
	}
	return 0
}
