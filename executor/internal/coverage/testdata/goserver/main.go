// A server that answers each line with a line. The line says what to do.
package main

import (
	"bufio"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

//go:noinline
func alpha(n int) int { return n + 1 }

//go:noinline
func beta(n int) int { return n * 3 }

type node struct{ next *node }

//go:noinline
func chain(depth int, n *node) *node {
	if depth == 0 {
		return n
	}
	n.next = &node{}
	return chain(depth-1, n.next)
}

// churn runs the same code whatever its size, but a large one makes stacks
// grow, and the collector run and preempt.
func churn(size int) int {
	var wg sync.WaitGroup
	var total atomic.Int64
	for range 4 {
		wg.Go(func() {
			for range 20 {
				chain(size, &node{})
				total.Add(1)
			}
		})
	}
	wg.Wait()
	return int(total.Load())
}

func answer(line string) int {
	switch line {
	case "a":
		return alpha(1)
	case "b":
		return beta(1)
	case "c":
		chain(1, nil)
	case "s":
		child := exec.Command("sh", "-c", "exit 5")
		_ = child.Run()
		return child.ProcessState.ExitCode()
	case "i":
		runtime.Breakpoint()
	}
	return churn(len(line) * len(line))
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		// Not fmt, whose pooled buffers make its coverage depend on the collector.
		os.Stdout.WriteString(strconv.Itoa(answer(lines.Text())) + "\n")
	}
}
