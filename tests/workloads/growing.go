// Calls a function on stacks that grow and move, while the collector scans them.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	var padding [200]int
	padding[depth] = depth
	if depth == 0 {
		runtime.GC()
		time.Sleep(2 * time.Millisecond)
		return 0
	}
	return descend(depth-1) + padding[depth]
}

func main() {
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			descend(99)
		}()
	}
	group.Wait()
	fmt.Println("done")
}
