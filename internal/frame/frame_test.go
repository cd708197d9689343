package frame

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll describes the frames of a stream, joining neighbouring stray pieces.
func readAll(r io.Reader, maxBody int) []string {
	var got []string
	for reader := NewReader(r, maxBody); ; {
		f, err := reader.Next()
		var tooLarge *TooLargeError
		switch last := len(got) - 1; {
		case errors.As(err, &tooLarge):
			got = append(got, fmt.Sprint("large ", tooLarge.Size))
		case errors.Is(err, io.EOF):
			return got
		case err != nil:
			return append(got, err.Error())
		case f.Body != nil:
			got = append(got, "body "+string(f.Body))
		case last >= 0 && strings.HasPrefix(got[last], "stray "):
			got[last] += string(f.Stray)
		default:
			got = append(got, "stray "+string(f.Stray))
		}
	}
}

func TestReader(t *testing.T) {
	const msg = "Content-Length: 2\r\n\r\n{}"
	long := strings.Repeat("x", 300_000)
	for name, test := range map[string]struct {
		in   string
		want []string
	}{
		"two":             {msg + msg, []string{"body {}", "body {}"}},
		"empty body":      {"Content-Length: 0\r\n\r\n", []string{"body "}},
		"other case":      {"CONTENT-length:2\r\n\r\n{}", []string{"body {}"}},
		"type first":      {"content-type: a/b; charset=utf-8\r\n" + msg, []string{"body {}"}},
		"unknown headers": {"X-A: 1\r\nContent-Length: 2\r\nX-B: 2\r\n\r\n{}", []string{"body {}"}},
		"bare line feeds": {"Content-Length: 2\n\n{}", []string{"body {}"}},
		"non-ASCII":       {"Content-Length: 6\r\n\r\né😀" + msg, []string{"body é😀", "body {}"}},
		"log line":        {"INFO: up\n" + msg + "bye", []string{"stray INFO: up\n", "body {}", "stray bye"}},
		"no line feed":    {"\ufeffhi" + msg, []string{"stray \ufeffhi", "body {}"}},
		"bad length":      {"Content-Length: -1\r\n\r\n" + msg, []string{"stray Content-Length: -1\r\n\r\n", "body {}"}},
		"two lengths":     {"Content-Length: 9\r\n" + msg, []string{"stray Content-Length: 9\r\n", "body {}"}},
		"long body":       {string(Append(nil, []byte(long))) + msg, []string{"body " + long, "body {}"}},
		"oversized":       {string(Append(nil, []byte(long+"x"))) + msg, []string{"large 300001", "body {}"}},
		"huge claim":      {"Content-Length: 99999999999999\r\n\r\n{}", []string{"large 99999999999999", "unexpected EOF"}},
		"cut body":        {msg[:len(msg)-1], []string{"unexpected EOF"}},
		"cut header":      {msg[:19], []string{"stray " + msg[:19]}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, r := range []io.Reader{strings.NewReader(test.in), iotest.OneByteReader(strings.NewReader(test.in))} {
				if got := readAll(r, len(long)); !slices.Equal(got, test.want) {
					t.Errorf("got %.80q, want %.80q", got, test.want)
				}
			}
		})
	}
}

func TestHeaderAtTheEndOfALongStrayLine(t *testing.T) {
	for n := bufferSize - 200; n < bufferSize+5; n++ {
		stray := strings.Repeat("x", n)
		got := readAll(strings.NewReader(stray+"Content-Length: 2\r\n\r\n{}"), 10)
		if !slices.Equal(got, []string{"stray " + stray, "body {}"}) {
			t.Fatalf("after %d stray bytes: got %.20q", n, got)
		}
	}
}

func TestScan(t *testing.T) {
	for body, want := range map[string]string{
		`{"jsonrpc":"2.0","id":"a","method":"a\/b","params":[1]}`:     `"a"|a/b|[1]||`,
		`{"jsonrpc":"2.0","method":"exit","params":null}`:             `|exit|||`,
		`{"id":1,"method":"m"}`:                                       `1|m|||`,
		`{"jsonrpc":"2.0","id":1,"result":{},"error":null}`:           `1|||{}|`,
		`{"jsonrpc":"2.0","id":1}`:                                    `1|||null|`,
		`{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"no"}}`: `1||||-1 no`,
		`{"id":null,"result":null,"error":{"code":2,"message":"no"}}`: `||||2 no`,
		`{"id":1,"error":"no"}`:                                       `1||||-32603 "no"`,
		`{}`:                                                          "refused",
		`[1]`:                                                         "refused",
		`{"id":`:                                                      "refused",
	} {
		m, err := Scan([]byte(body))
		got := fmt.Sprintf("%s|%s|%s|%s|", m.ID, m.Method, m.Params, m.Result)
		if m.Error != nil {
			got += fmt.Sprint(int(m.Error.Code), " ", m.Error.Message)
		}
		if err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("Scan(%s) = %s, want %s", body, got, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("hi\nContent-Type: x\r\ncontent-length: 8\r\n\r\n{\"id\":1}Content-Length: 99\n\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := NewReader(bytes.NewReader(data), 64)
		for range len(data) + 1 {
			frame, err := r.Next()
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return
			}
			if err == nil && (frame.Body == nil) == (frame.Stray == nil) {
				t.Fatalf("frame %q is not one of a body and stray text", frame)
			}
			_, _ = Scan(frame.Body)
		}
		t.Fatal("the reader makes no progress")
	})
}
