package textui

import "strings"

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// IsMailAddress reports whether text is a name or name@domain so plain that no header, shell or mail program can
// take it for anything else, such as an option, a file or a pipe.
func IsMailAddress(text string) bool {
	const longest = 254
	name, domain, hasDomain := strings.Cut(text, "@")
	madeOf := func(part, punctuation string) bool {
		return part != "" && strings.Contains(alphanumeric+"_", part[:1]) && strings.Trim(part, alphanumeric+punctuation) == ""
	}
	return len(text) <= longest && madeOf(name, "._+-") && (!hasDomain || madeOf(domain, ".-"))
}
