package rpc

import (
	"net"

	"github.com/myxce/xce/wire"
)

// Greet sends hello and reads the answer, and nothing beyond it. A refusal is returned as a *wire.Error,
// beside the Welcome that may name the leader. The caller sets any deadline.
func Greet(conn net.Conn, hello Hello) (Welcome, error) {
	hello.Version = Version
	if hello.Role == RolePeer {
		hello.Software = OwnSoftware()
	}
	if err := helloCodec.WriteFrame(conn, &hello); err != nil {
		return Welcome{}, err
	}
	welcome, err := welcomeCodec.ReadFrame(conn, maxHello)
	if err != nil {
		return welcome, err
	}
	if welcome.Err != nil {
		return welcome, welcome.Err
	}
	return welcome, checkVersion(welcome.Version)
}

// ReadHello reads a connection's first frame, and nothing beyond it. It refuses a peer that is too old.
func ReadHello(conn net.Conn) (Hello, error) {
	hello, err := helloCodec.ReadFrame(conn, maxHello)
	if err != nil {
		return hello, err
	}
	if hello.Version < OldestVersion {
		err := wire.ErrVersion.Errorf("this program speaks protocol %d, and the controller %d to %d: upgrade it",
			hello.Version, OldestVersion, Version)
		_ = Answer(conn, hello, Welcome{Err: err}) // the connection is closed either way
		return hello, err
	}
	return hello, nil
}

// Answer sends welcome, with the newest version that both ends speak.
func Answer(conn net.Conn, hello Hello, welcome Welcome) error {
	welcome.Version, welcome.Software = min(hello.Version, Version), OwnSoftware()
	return PassOn(conn, welcome)
}

// PassOn sends a Welcome that another controller gave.
func PassOn(conn net.Conn, welcome Welcome) error { return welcomeCodec.WriteFrame(conn, &welcome) }

func checkVersion(version int) error {
	if version < OldestVersion || version > Version {
		return wire.ErrVersion.Errorf("the controller speaks protocol %d, and this program %d to %d: upgrade the older one",
			version, OldestVersion, Version)
	}
	return nil
}
