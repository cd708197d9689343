// Two goroutines touch one variable. An argument swaps their order.
package main

import (
	"os"
	"time"
)

var cache int

//go:noinline
func store() { cache++ }

//go:noinline
func evict() { cache = 0 }

func main() {
	first, second := store, evict
	if len(os.Args) > 1 {
		first, second = second, first
	}
	go first()
	time.Sleep(10 * time.Millisecond)
	second()
	time.Sleep(time.Minute)
}
