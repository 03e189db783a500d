package state

import (
	"encoding/binary"
	"math"
)

// appendText packs a text behind its length.
func appendText[T string | []byte](packed []byte, text T) []byte {
	return append(binary.AppendUvarint(packed, uint64(len(text))), text...)
}

// cutText is the inverse of appendText. Both results are empty if packed is cut short.
func cutText(packed string) (text, rest string) {
	length, rest := cutNumber(packed)
	if length < 0 || length > len(rest) {
		return "", ""
	}
	return rest[:length], rest[length:]
}

// cutNumber reads a uvarint, or else returns -1.
func cutNumber(packed string) (number int, rest string) {
	n, size := binary.Uvarint([]byte(packed[:min(len(packed), binary.MaxVarintLen32)]))
	if size <= 0 || n > math.MaxInt32 {
		return -1, ""
	}
	return int(n), packed[size:]
}
