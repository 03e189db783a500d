package rpc

import (
	"context"
	"fmt"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
)

// CheckAccount holds what a caller is said to be against this machine's accounts. It leaves out the further groups
// that the user lacks here.
func CheckAccount(c Caller) (Caller, error) {
	if names.of(c.UID) != c.User {
		return c, fmt.Errorf("the controller's machine does not know user %d as %.60q", c.UID, c.User)
	}
	own := accountGroups(c.UID)
	if len(own) == 0 {
		own = []uint32{c.UID} // a user who is only a number
	}
	if !slices.Contains(own, c.GID) {
		return c, fmt.Errorf("the controller's machine does not have user %s in group %d", c.User, c.GID)
	}
	c.Groups = slices.DeleteFunc(slices.Clone(c.Groups), func(gid uint32) bool { return !slices.Contains(own, gid) })
	return c, nil
}

// accountGroups falls back on id, for the reason that lookUpName does on getent.
func accountGroups(uid uint32) (groups []uint32) {
	number := strconv.FormatUint(uint64(uid), 10)
	if _, err := user.LookupId(number); err == nil {
		return listedGroups(uid)
	}
	ctx, cancel := context.WithTimeout(context.Background(), getentWait)
	defer cancel()
	listed, _ := exec.CommandContext(ctx, "id", "-G", number).Output() // an unknown user has no groups
	for word := range strings.FieldsSeq(string(listed)) {
		if gid, err := strconv.ParseUint(word, 10, 32); err == nil {
			groups = append(groups, uint32(gid))
		}
	}
	return groups
}
