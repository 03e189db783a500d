//go:build linux

package contain

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// readFile returns the text of a kernel file, or nothing if the file has gone. Every job takes several such
// reads and writes, and package os would double their system calls.
func readFile(path string) string {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	var text strings.Builder
	var buffer [1024]byte
	for {
		if n, err := syscall.Read(fd, buffer[:]); n > 0 {
			text.Write(buffer[:n])
		} else if !errors.Is(err, syscall.EINTR) {
			return text.String()
		}
	}
}

func writeControl(dir, name, value string) error {
	path := dir + "/" + name
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
	if err == nil {
		_, err = syscall.Write(fd, []byte(value))
		syscall.Close(fd)
	}
	if err != nil {
		return &os.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

// A counter is a short kernel file that stays open, since every job reads it.
type counter struct {
	path string
	// fd is 0 until the file has opened.
	fd int
}

// read returns nothing if the file has gone.
func (c *counter) read() string {
	if c.fd == 0 {
		fd, err := syscall.Open(c.path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			return ""
		}
		c.fd = fd
	}
	var buffer [512]byte
	for {
		if n, err := syscall.Pread(c.fd, buffer[:], 0); !errors.Is(err, syscall.EINTR) {
			return string(buffer[:max(n, 0)])
		}
	}
}

func (c *counter) close() {
	if c.fd != 0 {
		syscall.Close(c.fd)
		c.fd = 0
	}
}

// number is 0 for text that is not one.
func number(text string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return n
}

func numbers(text string) []int {
	var list []int
	for word := range strings.FieldsSeq(text) {
		list = append(list, int(number(word)))
	}
	return list
}

// keyed finds a number in lines of "key number".
func keyed(text, key string) int64 {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, key+" "); ok {
			return number(value)
		}
	}
	return 0
}
