package config

import (
	"cmp"
	"path/filepath"
	"regexp"
	"time"
)

// EsubEntry is the value of esub.
type EsubEntry struct {
	Dir       string   `yaml:"dir,omitempty"`
	Mandatory []string `yaml:"mandatory,omitempty"`
	User      string   `yaml:"user,omitempty"`
	Timeout   Duration `yaml:"timeout,omitempty"`
}

// Esub says where a site's submission scripts are, and how they run. Without a Dir it has none.
type Esub struct {
	Dir string
	// Mandatory names the scripts that see every request, without their "esub.".
	Mandatory []string
	// User is empty for the default account.
	User    string
	Timeout time.Duration
}

var esubName = regexp.MustCompile(`^[\w-]{1,200}$`)

// IsEsubName reports whether "esub."+name can only be a file of the site's folder.
func IsEsubName(name string) bool { return esubName.MatchString(name) }

func (b *builder) esub(p place, entry EsubEntry) Esub {
	if entry.Dir == "" && len(entry.Mandatory) == 0 && entry.User == "" && entry.Timeout == 0 {
		return Esub{}
	}
	if !filepath.IsAbs(entry.Dir) {
		b.errorf(p.key("dir"), "it must be the absolute path of the folder that holds the scripts")
	}
	for i, name := range entry.Mandatory {
		if !IsEsubName(name) {
			b.errorf(p.key("mandatory").item(i), "%.60q must be letters, digits, '_' and '-': for the script esub.site, write site", name)
		}
	}
	timeout := b.atLeast(p.key("timeout"), cmp.Or(entry.Timeout, Duration(20*time.Second)), 10*time.Millisecond)
	return Esub{Dir: entry.Dir, Mandatory: entry.Mandatory, User: entry.User, Timeout: timeout}
}
