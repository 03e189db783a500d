package adaptive

import "math/bits"

// Run times differ by factors, so all is worked out in logarithms to base 2, in fixed point.
const (
	fractionBits = 10
	// doubling is the logarithm of 2.
	doubling = 1 << fractionBits
)

// log is exact at the powers of 2, and straight between them. n must be positive.
func log(n int64) int64 {
	whole := bits.Len64(uint64(n)) - 1
	fraction := uint64(n) << (64 - whole) >> (64 - fractionBits)
	return int64(whole)<<fractionBits | int64(fraction)
}

// power is the inverse of log.
func power(logarithm int64) int64 {
	return ((doubling+logarithm%doubling)<<(logarithm/doubling) + doubling/2) >> fractionBits
}
