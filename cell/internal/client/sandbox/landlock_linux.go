package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A process can only confine itself. So this program is started again under another name, confines the one
// thread that runs its init functions, and from there becomes the command.

const (
	launcherName = "cellward-sandbox"
	// envPrefix keeps the command's variables, such as LD_PRELOAD, from acting on the launcher.
	envPrefix = "CELLWARD_FOR_"
)

func init() {
	if len(os.Args) > 3 && os.Args[0] == launcherName {
		fmt.Fprintln(os.Stderr, "the sandbox could not start it:", launch(os.Args[1], os.Args[2], os.Args[3:]))
		os.Exit(126)
	}
}

// The versions of Landlock that brought what is used here.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiTCP      = 4
	abiScopes   = 6
	abiSockets  = 9
	abiUDP      = 10
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	allRights  = ^uint64(0)
	// fileRights are those that apply to what is not a folder.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX

	tcpRights = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	udpRights = unix.LANDLOCK_ACCESS_NET_BIND_UDP | unix.LANDLOCK_ACCESS_NET_CONNECT_SEND_UDP
)

// abi returns the kernel's version of Landlock, or 0.
func abi() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// Available reports whether this system has a sandbox.
func Available() bool { return abi() > 0 }

func (p Policy) command(program string, argv, env []string) (*exec.Cmd, error) {
	if p.Narrow && !p.Network && abi() < abiTCP {
		return nil, errors.New("this kernel cannot keep a command off the network, which takes Linux 6.7")
	}
	policy, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/proc/self/exe")
	cmd.Args, cmd.Env = slices.Concat([]string{launcherName, string(policy), program}, argv), []string{}
	for _, variable := range env {
		cmd.Env = append(cmd.Env, envPrefix+variable)
	}
	return cmd, nil
}

// launch returns only if it fails.
func launch(policy, program string, argv []string) error {
	var p Policy
	if err := json.Unmarshal([]byte(policy), &p); err != nil {
		return err
	}
	if err := p.confine(); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	var env []string
	for _, variable := range os.Environ() {
		env = append(env, strings.TrimPrefix(variable, envPrefix))
	}
	return syscall.Exec(program, argv, env)
}

// handled returns what the policy denies unless a rule allows it, as far as this kernel can.
func (p Policy) handled() (h unix.LandlockRulesetAttr) {
	version, offline := abi(), p.Narrow && !p.Network
	since := func(first int, rights uint64) uint64 {
		if version < first {
			return 0
		}
		return rights
	}
	h.Handled_access_fs = unix.LANDLOCK_ACCESS_FS_REFER - 1 // all those of the first version
	h.Handled_access_fs |= since(abiRefer, unix.LANDLOCK_ACCESS_FS_REFER)
	h.Handled_access_fs |= since(abiTruncate, unix.LANDLOCK_ACCESS_FS_TRUNCATE)
	h.Scoped = since(abiScopes, unix.LANDLOCK_SCOPE_SIGNAL)
	if p.Narrow {
		h.Handled_access_fs |= since(abiSockets, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
		h.Scoped |= since(abiScopes, unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET)
	}
	if offline {
		h.Handled_access_net = tcpRights | since(abiUDP, udpRights)
	}
	return h
}

func (p Policy) confine() error {
	handled := p.handled()
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return fmt.Errorf("create a ruleset: %w", errno)
	}
	if !p.Narrow {
		p.Write = []string{"/"}
	}
	p.Hidden = append(p.Hidden, disks()...)
	for rights, paths := range map[uint64][]string{readRights: p.Read, allRights: p.Write} {
		for _, path := range paths {
			if err := p.allow(fd, path, rights&handled.Handled_access_fs); err != nil {
				return err
			}
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return fmt.Errorf("apply the ruleset: %w", errno)
	}
	return nil
}

// disks returns the devices by which root could read any file.
func disks() (paths []string) {
	_ = filepath.WalkDir("/dev", func(path string, d fs.DirEntry, err error) error { // The function never fails.
		if err == nil && d.Type() == fs.ModeDevice {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// allow grants rights beneath a path. Landlock cannot take a right back further down, so a folder that
// has a hidden path in it gets none, and each of its other entries is allowed by itself.
func (p Policy) allow(ruleset uintptr, path string, rights uint64) error {
	if slices.ContainsFunc(p.Hidden, func(hidden string) bool { return within(path, hidden) }) {
		return nil
	}
	if !p.hidesWithin(path) {
		return addRule(ruleset, path, rights)
	}
	entries, _ := os.ReadDir(path) // What cannot be listed stays out of reach.
	for _, entry := range entries {
		if err := p.allow(ruleset, filepath.Join(path, entry.Name()), rights); err != nil {
			return err
		}
	}
	return nil
}

// addRule passes over a path that is gone, and over a link, which is as good as where it leads.
func addRule(ruleset uintptr, path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // it stays out of reach
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return nil // likewise
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // which is for a file of the kernel's own, such as a namespace
		return fmt.Errorf("allow %s: %w", path, errno)
	}
	return nil
}

// dropCapabilities leaves root only those over files and users. With some of the others,
// a process can read another's environment whatever Landlock says.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_SETGID |
		1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var had, now [2]unix.CapUserData
	if err := unix.Capget(&header, &had[0]); err != nil {
		return err
	}
	now[0] = unix.CapUserData{Effective: had[0].Effective & kept, Permitted: had[0].Permitted & kept}
	if had[0].Permitted|had[1].Permitted == 0 { // as under systemd, whose filter forbids the call
		return nil
	}
	return unix.Capset(&header, &now[0])
}
