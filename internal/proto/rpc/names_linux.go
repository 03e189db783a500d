package rpc

import (
	"cmp"
	"context"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	nameLifetime = 10 * time.Second
	getentWait   = 5 * time.Second
)

// nameCache holds login names, since every submission asks for one.
type nameCache struct {
	byUID sync.Map // of *cachedName
}

type cachedName struct {
	mu      sync.Mutex
	name    string
	expires time.Time
}

var names nameCache

// of returns the login name of uid, or the number if it has none. Jobs are owned by name, so a name that is
// known outlasts an outage of the directory service.
func (c *nameCache) of(uid uint32) string {
	entry, _ := c.byUID.LoadOrStore(uid, new(cachedName))
	cached := entry.(*cachedName)
	cached.mu.Lock()
	defer cached.mu.Unlock()
	if time.Now().After(cached.expires) {
		number := strconv.FormatUint(uint64(uid), 10)
		cached.name = cmp.Or(lookUpName(number), cached.name, number)
		cached.expires = time.Now().Add(nameLifetime)
	}
	return cached.name
}

// lookUpName falls back on getent, as a static build reads only /etc/passwd and so misses users of LDAP or NIS.
func lookUpName(uid string) string {
	if account, err := user.LookupId(uid); err == nil {
		return account.Username
	}
	ctx, cancel := context.WithTimeout(context.Background(), getentWait)
	defer cancel()
	entry, err := exec.CommandContext(ctx, "getent", "passwd", uid).Output()
	if name, _, ok := strings.Cut(string(entry), ":"); ok && err == nil {
		return name
	}
	return ""
}
