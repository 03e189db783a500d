// Package version says which build of XCE is running.
package version

import "runtime/debug"

// release is set by a release build: -ldflags "-X github.com/myxce/xce/internal/version.release=v1.0.0".
var release string

const module = "github.com/myxce/xce"

// String returns the release, or else the version of XCE's module that the Go tool stamped on the binary, or else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Replace == nil && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
