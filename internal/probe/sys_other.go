//go:build unix && !linux

package probe

import "errors"

func peekPipe(int, []byte) (int, error) { return 0, errors.ErrUnsupported }
