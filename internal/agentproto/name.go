package agentproto

import (
	"fmt"
	"regexp"
)

var hostName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

const maxHostName = 253

// CheckHostName refuses a name that would be unsafe in a path, a list of hosts or a job's environment.
func CheckHostName(name string) error {
	if len(name) > maxHostName || !hostName.MatchString(name) {
		return fmt.Errorf("host name %.80q must be at most %d letters, digits, '.', '-' and '_', and start with a letter or digit",
			name, maxHostName)
	}
	return nil
}
