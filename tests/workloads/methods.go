// A method that spins in an inlined function. Usage: methods MILLIONS_OF_TURNS
package main

import (
	"fmt"
	"os"
	"strconv"
)

type mixer struct{ state uint64 }

func step(state uint64) uint64 {
	return (state^state>>7)*2654435761 + 1
}

//go:noinline
func (m *mixer) run(turns int) {
	for turn := 0; turn < turns; turn++ {
		m.state = step(m.state)
	}
}

func main() {
	millions, _ := strconv.Atoi(os.Args[1])
	m := mixer{}
	m.run(millions * 1000000)
	fmt.Fprintln(os.Stderr, m.state)
}
