package afl

import (
	"encoding/binary"
	"fmt"
	"io"
)

// The handshake since AFL++ 4.20: a version, its complement in reply, options,
// their parameters, and the version again.
const (
	newHello      = 0x41464c00 // plus the version
	newVersion    = 1
	newError      = 0xeffe0000 // plus a code
	newMapSize    = 0x1
	newSharedCase = 0x2
	newDictionary = 0x800
)

// The older one is a word of flags.
const (
	oldError      = 0xf800008f // with a code in the middle
	oldEnabled    = 0x80000001
	oldSharedCase = 0x01000000
	// oldNoise is set all at once by releases that mean none of it.
	oldNoise = 0x0f000000
)

// words is a conversation in 32-bit words, which stops at its first error.
type words struct {
	r   io.Reader
	w   io.Writer
	err error
}

func (c *words) read() (word uint32) {
	if c.err == nil {
		c.err = binary.Read(c.r, binary.LittleEndian, &word)
	}
	return word
}

func (c *words) write(word uint32) {
	if c.err == nil {
		c.err = binary.Write(c.w, binary.LittleEndian, word)
	}
}

// handshake answers a fork server's first word, and reports whether it takes
// its cases through shared memory.
func handshake(hello uint32, r io.Reader, w io.Writer) (shared bool, err error) {
	c := &words{r: r, w: w}
	switch {
	case hello&0xffff0000 == newError:
		return false, runtimeError(hello & 0xffff)
	case hello&oldError == oldError:
		return false, runtimeError(hello >> 8 & 0xffff)
	case hello&^0xff != newHello:
		// An offered dictionary needs no answer: the first order to run declines it.
		const wanted = oldEnabled | oldSharedCase
		if shared = hello&wanted == wanted && hello&oldNoise != oldNoise; shared {
			c.write(wanted)
		}
		return shared, c.err
	case hello != newHello+newVersion:
		return false, fmt.Errorf("its fork server speaks version %d, and only %d is known", hello-newHello, newVersion)
	}
	c.write(^hello)
	options := c.read()
	if unknown := options &^ (newMapSize | newSharedCase | newDictionary); unknown != 0 {
		return false, fmt.Errorf("its fork server asks for the unknown options %#x", unknown)
	}
	if options&newMapSize != 0 {
		if edges := c.read(); edges > maxEdges {
			return false, fmt.Errorf("it has %d edges, and the limit is %d", edges, maxEdges)
		}
	}
	if options&newDictionary != 0 {
		if size := c.read(); c.err == nil {
			_, c.err = io.CopyN(io.Discard, r, int64(size))
		}
	}
	if last := c.read(); c.err == nil && last != hello {
		return false, fmt.Errorf("its fork server ended the handshake with %#x", last)
	}
	return options&newSharedCase != 0, c.err
}

func runtimeError(code uint32) error {
	reasons := map[uint32]string{
		1: "its map is too large", 2: "the fixed address of its map is taken",
		4: "it cannot open the shared memory", 8: "it cannot attach the shared memory", 16: "it cannot map the shared memory",
	}
	if reason, ok := reasons[code]; ok {
		return fmt.Errorf("AFL++'s runtime says that %s", reason)
	}
	return fmt.Errorf("AFL++'s runtime reports the error %d", code)
}
