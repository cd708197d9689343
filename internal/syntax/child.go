package syntax

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"
)

// childVariable, when set, makes the running program a parser's child.
const childVariable = "LSPPROXY_INTERNAL_PARSER"

// noSlot in request.From stands for an empty text.
const noSlot = slots

// A request asks the child to replace [Start, End) of the text in slot From
// with the Size bytes that follow, and to parse the result into slot To. The
// reply is a count of nodes, zero if Work ran out, and then the nodes.
type request struct {
	Language, From, To, Start, End, Size, Work uint32
}

// A node travels as four words: start, end, parent, and symbol with flags.
const (
	wireNodeSize = 16
	wireNamed    = 1 << 16
	wireError    = 1 << 17
	errorSymbol  = 0xffff
)

// A child is the parent's end of a parsing process.
type child struct {
	cmd     *exec.Cmd
	in, out *os.File
	replies *bufio.Reader
	buf     []byte
}

func startChild() (*child, error) {
	// Unlike the program's path, this link survives an upgrade during a campaign.
	program := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		var err error
		if program, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	out, stdout, err := os.Pipe()
	if err != nil {
		in.Close()
		return nil, err
	}
	defer stdout.Close()
	cmd := &exec.Cmd{
		Path: program, Args: []string{"lspproxy-parser"}, Stdin: stdin, Stdout: stdout,
		Env: append(os.Environ(), childVariable+"=1", "GOTRACEBACK=none"),
	}
	if err := cmd.Start(); err != nil {
		in.Close()
		out.Close()
		return nil, err
	}
	const pipeSize = 64 << 10
	return &child{cmd: cmd, in: in, out: out, replies: bufio.NewReaderSize(out, pipeSize)}, nil
}

func (c *child) stop() {
	c.in.Close()
	c.out.Close()
	_ = c.cmd.Process.Kill() // it may be dead already
	_ = c.cmd.Wait()
}

// parse sends a request and returns the nodes of the reply. After an error the
// child must be stopped.
func (c *child) parse(req request, inserted string, patience time.Duration) ([]Node, error) {
	// Where pipes have no deadlines, the child's own watchdog ends a stall.
	deadline := time.Now().Add(patience)
	_ = c.in.SetWriteDeadline(deadline)
	_ = c.out.SetReadDeadline(deadline)

	head, err := binary.Append(c.buf[:0], binary.NativeEndian, req)
	if err != nil {
		return nil, err
	}
	c.buf = append(head, inserted...)
	if _, err := c.in.Write(c.buf); err != nil {
		return nil, err
	}
	if err := c.read(4); err != nil {
		return nil, err
	}
	count := int(binary.NativeEndian.Uint32(c.buf))
	const maxNodes = 8 * maxText // chains of rules put several nodes on one byte
	if count > maxNodes {
		return nil, fmt.Errorf("the parser announced %d nodes", count)
	}
	if err := c.read(count * wireNodeSize); err != nil {
		return nil, err
	}
	return decodeNodes(c.buf), nil
}

func (c *child) read(size int) error {
	c.buf = slices.Grow(c.buf[:0], size)[:size]
	_, err := io.ReadFull(c.replies, c.buf)
	return err
}

func decodeNodes(data []byte) []Node {
	nodes := make([]Node, len(data)/wireNodeSize)
	order := binary.NativeEndian
	for i := range nodes {
		b := data[i*wireNodeSize:][:wireNodeSize]
		bits := order.Uint32(b[12:])
		kind := uint16(kindError)
		if symbol := uint16(bits); symbol != errorSymbol {
			kind = firstGrammarKind + symbol
		}
		nodes[i] = Node{
			Start: int(order.Uint32(b)), End: int(order.Uint32(b[4:])), Parent: int(int32(order.Uint32(b[8:]))),
			kind: kind, Named: bits&wireNamed != 0, Error: bits&wireError != 0,
		}
	}
	return nodes
}
