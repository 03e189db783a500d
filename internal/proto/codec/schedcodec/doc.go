// Package schedcodec holds the generated codecs of package sched's types.
package schedcodec

//go:generate go run github.com/myxce/xce/internal/tools/wiregen -from sched
