package testenv

import "syscall"

// A process group of its own keeps Ctrl-C from the child, so that its parent
// can stop things in order.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
