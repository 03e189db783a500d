//go:build linux

package contain

import (
	"fmt"
	"os"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"
)

// attachDeviceFilter keeps a v2 cgroup from some character devices, for as long as the cgroup lasts.
// The filters of its ancestors go on applying.
func attachDeviceFilter(dir string, denied []uint64) error {
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{Type: ebpf.CGroupDevice, Instructions: deviceFilter(denied), License: "Apache-2.0"})
	if err != nil {
		return fmt.Errorf("cannot load a device filter: %w", err)
	}
	defer program.Close()
	cgroup, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer cgroup.Close()
	err = link.RawAttachProgram(link.RawAttachProgramOptions{
		Target: int(cgroup.Fd()), Program: program, Attach: ebpf.AttachCGroupDevice, Flags: unix.BPF_F_ALLOW_MULTI,
	})
	if err != nil {
		return fmt.Errorf("cannot attach a device filter: %w", err)
	}
	return nil
}

// deviceFilter reads the kernel's bpf_cgroup_dev_ctx: three words for the type of access, the major and the minor.
func deviceFilter(denied []uint64) asm.Instructions {
	const kind, major, minor = asm.R2, asm.R3, asm.R4
	program := asm.Instructions{
		asm.LoadMem(kind, asm.R1, 0, asm.Word),
		asm.LoadMem(major, asm.R1, 4, asm.Word),
		asm.LoadMem(minor, asm.R1, 8, asm.Word),
		asm.And.Imm(kind, 0xffff),
		asm.JNE.Imm(kind, unix.BPF_DEVCG_DEV_CHAR, "allow"),
	}
	for i, device := range denied {
		next := fmt.Sprint("rule", i+1)
		program = append(program,
			asm.JNE.Imm(major, int32(unix.Major(device)), next).WithSymbol(fmt.Sprint("rule", i)),
			asm.JEq.Imm(minor, int32(unix.Minor(device)), "deny"))
	}
	return append(program,
		asm.Ja.Label("allow").WithSymbol(fmt.Sprint("rule", len(denied))),
		asm.Mov.Imm(asm.R0, 0).WithSymbol("deny"),
		asm.Return(),
		asm.Mov.Imm(asm.R0, 1).WithSymbol("allow"),
		asm.Return())
}
