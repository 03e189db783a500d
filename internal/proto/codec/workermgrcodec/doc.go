// Package workermgrcodec holds the generated codecs of package workermgr's types.
package workermgrcodec

//go:generate go run github.com/myxce/xce/internal/tools/wiregen -from workermgr Attributes Record
