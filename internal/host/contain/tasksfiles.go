//go:build linux

package contain

import (
	"fmt"
	"os"
	"syscall"
)

// tasksFiles are the open files by which a thread enters one v1 cgroup in each hierarchy.
type tasksFiles []int

func openTasksFiles(dirs []string) (files tasksFiles, err error) {
	for _, dir := range dirs {
		fd, err := syscall.Open(dir+"/tasks", syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			files.close()
			return nil, &os.PathError{Op: "open", Path: dir + "/tasks", Err: err}
		}
		files = append(files, fd)
	}
	return files, nil
}

func (files tasksFiles) enter(table FileTable) (err error) {
	const callingThread = "0"
	for _, fd := range files {
		own, cause := table.Borrow(fd)
		if cause == nil {
			_, cause = syscall.Write(own, []byte(callingThread))
			table.Return(own)
		}
		if cause != nil {
			err = fmt.Errorf("cannot enter a cgroup: %w", cause)
		}
	}
	return err
}

func (files tasksFiles) close() {
	for _, fd := range files {
		syscall.Close(fd)
	}
}
