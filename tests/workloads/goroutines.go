// Spends its time in goroutines, in the collector, and in the vdso, which Go calls on another stack.
package main

import (
	"runtime"
	"time"
)

type node struct{ left, right *node }

var sink int
var forest *node

//go:noinline
func leaf() {
	sink++
}

//go:noinline
func inner(size int) {
	var locals [24]int
	locals[size] = size
	leaf()
	sink += locals[sink&15]
}

//go:noinline
func busy() {
	for turn := 0; turn < 20000000; turn++ {
		inner(1)
	}
}

//go:noinline
func grow(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{grow(depth - 1), grow(depth - 1)}
}

//go:noinline
func collect() {
	forest = grow(19)
	for turn := 0; turn < 8; turn++ {
		runtime.GC()
	}
}

//go:noinline
func readClock() {
	for turn := 0; turn < 2000000; turn++ {
		sink += time.Now().Nanosecond()
	}
}

func worker(done chan bool) {
	busy()
	done <- true
}

func main() {
	done := make(chan bool)
	go worker(done)
	<-done
	collect()
	readClock()
}
