package launch

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// fence is a choice of mechanisms.
type fence struct {
	Namespaces uintptr
	Landlock   bool
}

const (
	userNS    = unix.CLONE_NEWUSER
	networkNS = unix.CLONE_NEWNET
	mountNS   = unix.CLONE_NEWNS
	pidNS     = unix.CLONE_NEWPID
)

// bestFences lists the fences to try, strongest first. Root does without a
// user namespace if it can, because there it could not read others' files.
func bestFences() []fence {
	var fences []fence
	for _, ns := range []uintptr{networkNS | mountNS | pidNS, networkNS | mountNS, mountNS | pidNS} {
		if os.Geteuid() == 0 {
			fences = append(fences, fence{ns, true})
		}
		fences = append(fences, fence{ns | userNS, true})
	}
	return append(fences, fence{0, true})
}

func (f fence) has(namespace uintptr) bool { return f.Namespaces&namespace != 0 }

// attributes puts a launcher in the fence's namespaces, and in a session of
// its own, out of reach of the terminal's signals.
func (f fence) attributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true, Cloneflags: f.Namespaces}
	if f.has(userNS) {
		uid, gid := os.Geteuid(), os.Getegid()
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	return attr
}

// build runs in the launcher, and confines what the calling thread starts.
// It returns the parts of the fence that are left open.
func (f fence) build(writable []string) (gaps []string, err error) {
	// Under memory pressure the kernel should take a server first.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	forbidCoreDumps()
	if unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != nil && !f.has(pidNS) {
		gaps = append(gaps, gapSurvivors)
	}
	if f.has(pidNS) {
		if err := mountProc(); err != nil {
			return nil, err
		}
	}
	readOnly := false
	if f.has(mountNS) {
		if readOnly, err = mountReadOnly(writable); err != nil {
			return nil, err
		}
	}
	if err := dropPrivileges(); err != nil {
		return nil, err
	}
	abi := 0
	if f.Landlock {
		if abi, err = landlock(writable, !f.has(networkNS)); err != nil {
			return nil, err
		}
	}
	if !f.has(networkNS) && abi < abiUDP {
		gaps = append(gaps, gapNetwork)
	}
	if !readOnly && abi < abiRefer {
		gaps = append(gaps, gapWrites)
	}
	return gaps, nil
}

// forbidCoreDumps prefers a limit of one byte, since only that value also
// stops dumps that are piped to a crash collector. If it is refused, the hard
// limit is zero already.
func forbidCoreDumps() {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{Cur: 1, Max: 1})
}

// privateMounts keeps later changes to mounts inside this namespace.
func privateMounts() error {
	return os.NewSyscallError("mount", unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
}

// mountProc gives a PID namespace the /proc that matches its process ids.
func mountProc() error {
	if err := privateMounts(); err != nil {
		return err
	}
	const flags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	return os.NewSyscallError("mount /proc", unix.Mount("proc", "/proc", "proc", flags, ""))
}

// mountReadOnly makes every mount read-only but for the writable folders.
// Unlike Landlock, this also protects modes, owners and times. A refusal that
// changes nothing, as before Linux 5.12, is not an error.
func mountReadOnly(writable []string) (done bool, err error) {
	if privateMounts() != nil {
		return false, nil
	}
	// Copies taken now keep their own flags when the originals are frozen.
	copies := make([]int, len(writable))
	for i, dir := range writable {
		if copies[i], err = unix.OpenTree(unix.AT_FDCWD, dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE); err != nil {
			return false, nil
		}
		defer unix.Close(copies[i])
	}
	if unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}) != nil {
		return false, nil
	}
	for i, dir := range writable {
		if err := unix.MoveMount(copies[i], "", unix.AT_FDCWD, dir, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS); err != nil {
			return false, fmt.Errorf("making the folder %s writable: %w", dir, err)
		}
	}
	return true, nil
}

// dropPrivileges leaves no way to undo the fence. Root keeps only its right
// to pass file permissions, so that it reads what it could before.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held, kept [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	kept[0].Permitted = held[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	kept[0].Effective = kept[0].Permitted
	return os.NewSyscallError("capset", unix.Capset(&header, &kept[0]))
}
