package afl

const (
	// maxStdout holds the replies to any sensible case.
	maxStdout = 8 << 20
	// A report starts the log of a quiet program and ends that of a chatty one,
	// so this much is kept of both ends.
	stderrEnd = 256 << 10
)

// A capture keeps the start and the end of what one case writes to a stream.
type capture struct {
	headBytes, tailBytes int

	head, tail []byte
	cut        bool
}

func (c *capture) add(p []byte) {
	n := min(len(p), c.headBytes-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if excess := len(c.tail) - c.tailBytes; excess > 0 {
		c.tail, c.cut = append(c.tail[:0], c.tail[excess:]...), true
	}
}

// take returns what was kept, and starts afresh.
func (c *capture) take() []byte {
	text := c.head
	if c.cut && len(c.tail) > 0 {
		text = append(text, "\n[...]\n"...)
	}
	text = append(text, c.tail...)
	c.head, c.tail, c.cut = nil, nil, false
	return text
}
