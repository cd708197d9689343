// Chores works through a list of things to do.
package main

import (
	"fmt"
	"time"

	"example.com/chores/queue"
	"example.com/chores/report"
)

type chore struct {
	name string
	do   func() error
}

func run(c chore, results chan<- report.Result) {
	start := time.Now()
	result := report.Result{Name: c.name, State: report.Done}
	if err := c.do(); err != nil {
		result.State = report.Failed
	}
	result.Took = time.Since(start)
	results <- result
}

func main() {
	var todo queue.Queue[chore, int]
	todo.Push(chore{"café ☕", func() error { return nil }}, 1)
	todo.Push(chore{"laundry", func() error { return fmt.Errorf("%d socks missing", 3) }}, 2)

	var sink report.Sink = report.Console{Prefix: "#"}
	results := make(chan report.Result)
	for c := range todo.Drain() {
		go run(c, results)
		select {
		case result := <-results:
			sink.Add(result)
		case <-time.After(2 * time.Second):
			fmt.Println(report.Explain(report.Waiting))
		}
	}
}
