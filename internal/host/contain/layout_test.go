//go:build linux

package contain

import "testing"

func TestOwnCgroup(t *testing.T) {
	const (
		unified = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
		split   = "31 30 0:27 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n" +
			"32 30 0:28 /docker/1 /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
		inSplit = "5:cpu,cpuacct:/a\n4:memory:/docker/1/b\n0::/\n"
	)
	for _, c := range []struct{ mounts, membership, controller, want string }{
		{unified, "0::/system.slice/xce.service\n", "", "/sys/fs/cgroup/system.slice/xce.service"},
		{unified, "0::/\n", "", "/sys/fs/cgroup"},
		{unified, "0::/\n", "memory", ""},
		{split, inSplit, "cpuacct", "/sys/fs/cgroup/cpu,cpuacct/a"},
		{split, inSplit, "memory", "/sys/fs/cgroup/memory/b"},
		{split, "4:memory:/elsewhere\n", "memory", ""},
		{split, inSplit, "", ""},
		{"", "", "", ""},
	} {
		if got := ownCgroup(c.mounts, c.membership, c.controller); got != c.want {
			t.Errorf("controller %q in %q gives %q, want %q", c.controller, c.membership, got, c.want)
		}
	}
}
