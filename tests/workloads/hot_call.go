// The call in main is hot, and its callee is too large to be inlined without a profile.
package main

import "time"

var sink uint64

func mix(value uint64) uint64 {
	for turn := uint64(0); turn < 20; turn++ {
		value ^= value<<13 + turn*3 + value>>3*5 + value>>11*7
		value ^= value>>7 + turn*5 + value>>5*9 + value>>13*11
		value ^= value<<17 + turn*7 + value>>9*13 + value>>17*15
		value ^= value>>19 + turn*9 + value>>21*17 + value>>23*19
	}
	return value
}

func main() {
	for start := time.Now(); time.Since(start) < 500*time.Millisecond; {
		for i := uint64(0); i < 10000; i++ {
			sink += mix(i)
		}
	}
}
