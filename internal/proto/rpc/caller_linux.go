package rpc

import (
	"fmt"
	"net"
	"os/user"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// PeerCaller asks the kernel who is at the other end of a Unix socket.
func PeerCaller(conn net.Conn) (Caller, error) {
	if simulated, ok := conn.(SimulatedConn); ok {
		return simulated.Caller(), nil
	}
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return Caller{}, err
	}
	var caller Caller
	var readErr error
	if err := raw.Control(func(fd uintptr) { caller, readErr = readCredentials(int(fd)) }); err != nil {
		return Caller{}, err
	}
	if readErr != nil {
		return Caller{}, fmt.Errorf("cannot read the peer's credentials: %w", readErr)
	}
	caller.User = names.of(caller.UID)
	return caller, nil
}

func readCredentials(fd int) (Caller, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return Caller{}, err
	}
	for groups := make([]uint32, 32); ; {
		size := uint32(4 * len(groups))
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&groups[0])), uintptr(unsafe.Pointer(&size)), 0)
		switch errno {
		case 0:
			return Caller{UID: cred.Uid, GID: cred.Gid, Groups: groups[:size/4]}, nil
		case unix.ERANGE:
			groups = make([]uint32, size/4+1)
		default:
			// Kernels before 4.13 and some sandboxes do not tell.
			return Caller{UID: cred.Uid, GID: cred.Gid, Groups: listedGroups(cred.Uid)}, nil
		}
	}
}

func listedGroups(uid uint32) []uint32 {
	account, err := user.LookupId(strconv.FormatUint(uint64(uid), 10))
	if err != nil {
		return nil
	}
	ids, _ := account.GroupIds() // an unreadable group file grants no groups
	var groups []uint32
	for _, id := range ids {
		if gid, err := strconv.ParseUint(id, 10, 32); err == nil {
			groups = append(groups, uint32(gid))
		}
	}
	return groups
}
