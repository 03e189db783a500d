package config

import "github.com/myxce/xce/sched"

func schedFaults(c sched.Config) []*sched.ConfigError {
	if c, ok := any(c).(interface{ Check() []*sched.ConfigError }); ok {
		return c.Check()
	}
	return nil
}

func usersMatch(c sched.Config, list []string, user string) bool {
	m, ok := any(c).(interface{ UsersMatch([]string, string) bool })
	return ok && m.UsersMatch(list, user)
}
