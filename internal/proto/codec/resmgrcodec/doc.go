// Package resmgrcodec holds the generated codecs of package resmgr's types.
package resmgrcodec

//go:generate go run github.com/myxce/xce/internal/tools/wiregen -from resmgr
