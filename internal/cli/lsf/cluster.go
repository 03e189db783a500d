package lsf

import (
	"strings"

	"github.com/myxce/xce/wire"
)

// lsfRelease is the release whose manuals these commands follow.
const lsfRelease = "10.1.0.14"

func showIdentity(c *call) error {
	info, err := c.describe()
	if err != nil {
		return err
	}
	// Clients take the first dotted number for LSF's release, so XCE's own comes last.
	c.printf("XCE with the commands of LSF %s, release %s", lsfRelease, info.Version)
	c.printf("")
	c.printf("My cluster name is %s", info.Name)
	c.printf("My master name is %s", info.Leader)
	return nil
}

func showClusters(c *call) error {
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	named, badName := pick(c, []wire.Cluster{info}, func(info wire.Cluster) string { return info.Name }, "Bad cluster name")
	if len(named) == 0 {
		return badName
	}
	hosts, err := c.cluster.Hosts(c.ctx)
	if err != nil {
		return err
	}
	table := newTable("CLUSTER_NAME STATUS MASTER_HOST ADMIN", "HOSTS SERVERS")
	table.Row(withNumbers([]string{info.Name, "ok", info.Leader, strings.Join(info.Admins, ",")}, len(hosts), len(hosts))...)
	c.printTable(table)
	if c.options.has("l") {
		c.printClusterDetails(info, hosts)
	}
	return badName
}

func (c *call) printClusterDetails(info wire.Cluster, hosts []wire.Host) {
	var resources []string
	for _, d := range info.Config.Resources {
		resources = append(resources, d.Name)
	}
	c.printf("LSF administrators: %s", strings.Join(info.Admins, " "))
	c.printf("Available resources: %s", strings.Join(resources, " "))
	c.printf("Available host types: %s", strings.Join(distinctWords(hosts, "type"), " "))
	c.printf("Available host models: %s", strings.Join(distinctWords(hosts, "model"), " "))
	c.printf("Accept jobs from this cluster: yes")
	c.printf("Send jobs to this cluster: yes")
}
