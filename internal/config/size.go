package config

import (
	"errors"
	"strconv"
	"strings"
)

// A Size is a flag value that counts bytes, written like 512K, 8MB or 1GiB.
// All units are powers of 1024.
type Size int64

const sizeUnits = "KMG"

// Set parses s.
func (size *Size) Set(s string) error {
	s = strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(s), "B"), "I")
	shift := 0
	for i, unit := range sizeUnits {
		if number, ok := strings.CutSuffix(s, string(unit)); ok {
			s, shift = number, 10*(i+1)
			break
		}
	}
	n, err := strconv.ParseUint(strings.TrimSpace(s), 10, 63-shift)
	if err != nil {
		return errors.New("write a size like 512K or 8MB")
	}
	*size = Size(n << shift)
	return nil
}

func (size *Size) String() string {
	n, unit := int64(*size), ""
	for _, next := range sizeUnits {
		if n != 0 && n%1024 == 0 {
			n, unit = n/1024, string(next)+"B"
		}
	}
	return strconv.FormatInt(n, 10) + unit
}

// Type names the value in help.
func (*Size) Type() string { return "size" }
