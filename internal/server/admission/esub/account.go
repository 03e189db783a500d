package esub

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"syscall"
)

// findAccount returns whom scripts run as, or nil for the user of this process.
func findAccount(ctx context.Context, name string) (*syscall.Credential, error) {
	own := os.Geteuid()
	if name == "" && own != 0 {
		return nil, nil
	}
	name = cmp.Or(name, "nobody")
	account, err := lookUp(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("the account %s that it is to run as is unknown on the controller", name)
	}
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	if err != nil {
		return nil, err
	}
	gid, err := strconv.ParseUint(account.Gid, 10, 32)
	switch {
	case err != nil || int(uid) == own:
		return nil, err
	case own != 0:
		return nil, fmt.Errorf("it is to run as %s, which only a controller that runs as root can do", name)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid), Groups: groupsOf(account)}, nil
}

// lookUp falls back on getent, as a static build reads only /etc/passwd.
func lookUp(ctx context.Context, name string) (*user.User, error) {
	if account, err := user.Lookup(name); err == nil {
		return account, nil
	}
	entry, err := exec.CommandContext(ctx, "getent", "passwd", "--", name).Output()
	if fields := strings.Split(string(entry), ":"); err == nil && len(fields) > 3 {
		return &user.User{Username: fields[0], Uid: fields[2], Gid: fields[3]}, nil
	}
	return nil, user.UnknownUserError(name)
}

func groupsOf(account *user.User) (groups []uint32) {
	ids, _ := account.GroupIds() // without them the script has fewer rights
	for _, id := range ids {
		if gid, err := strconv.ParseUint(id, 10, 32); err == nil {
			groups = append(groups, uint32(gid))
		}
	}
	return groups
}
