// Writes cpu.pprof, with labels, and heap.pprof through runtime/pprof.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"
)

var sink uint64
var kept [][]byte

func mix(seed uint64) uint64 {
	return (seed*31+7)/13 ^ seed<<3
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano())
}

//go:noinline
func spin(length time.Duration) {
	for end := cpuTime() + length; cpuTime() < end; {
		for turn := 0; turn < 1000000; turn++ {
			sink = mix(sink)
		}
	}
}

//go:noinline
func keep() {
	for turn := 0; turn < 200; turn++ {
		kept = append(kept, make([]byte, 64<<10))
	}
}

func create(path string) *os.File {
	file, err := os.Create(path)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	pprof.StartCPUProfile(create("cpu.pprof"))
	for tenant, length := range map[string]time.Duration{"large": 300, "small": 100} {
		pprof.Do(context.Background(), pprof.Labels("tenant", tenant), func(context.Context) {
			spin(length * time.Millisecond)
		})
	}
	pprof.StopCPUProfile()
	keep()
	runtime.GC()
	pprof.WriteHeapProfile(create("heap.pprof"))
}
