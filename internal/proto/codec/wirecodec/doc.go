// Package wirecodec holds the generated codecs of package wire's types.
package wirecodec

//go:generate go run github.com/myxce/xce/internal/tools/wiregen -from wire
