// Package version says which build of XCE is running.
package version

import "runtime/debug"

// release is set by a release build: -ldflags "-X github.com/myxce/xce/internal/version.release=v1.0.0".
var release string

// String returns the release, or else the version that the Go tool stamped on the binary, or else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
