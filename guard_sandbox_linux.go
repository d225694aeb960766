// The sandbox, through Landlock. A restriction binds one thread and all that it
// starts, so each command starts from a thread that is then thrown away.

package main

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	landlockFileWrites = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	landlockWrites     = landlockFileWrites | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_REFER
	landlockDevices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK // never granted: a new node could be the disk
)

// landlockLacks says what a version of Landlock cannot do that s needs.
func (s *sandbox) landlockLacks(version int) error {
	switch {
	case version < 3: // before it, any file could be truncated
		return fmt.Errorf("it needs Landlock 3 (Linux 6.2), and this kernel has %d", version)
	case version < 4 && s.noNet:
		return fmt.Errorf("blocking TCP needs Landlock 4 (Linux 6.7), and this kernel has %d", version)
	}
	return nil
}

// confiner returns a function that calls start with the sandbox in force. The
// rules hold the folders themselves, so no later symlink can widen them.
func (s *sandbox) confiner() (func(start func() error) error, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return nil, fmt.Errorf("this kernel does not offer Landlock (%w)", errno)
	}
	if err := s.landlockLacks(int(version)); err != nil {
		return nil, err
	}
	handled := unix.LandlockRulesetAttr{Handled_access_fs: landlockWrites | landlockDevices}
	if s.noNet {
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return nil, fmt.Errorf("making the rules: %w", errno)
	}
	for _, path := range s.writable {
		landlockGrant(rules, path)
	}
	confine := func(start func() error) error {
		done := make(chan error)
		go func() {
			runtime.LockOSThread() // and never unlocked
			if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
				done <- err
			} else if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
				done <- errno
			} else {
				done <- start()
			}
		}()
		return <-done
	}
	return confine, confine(func() error { return nil })
}

// landlockGrant lets path be written. If it fails, path stays read-only, which is safe.
func landlockGrant(rules uintptr, path string) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: landlockFileWrites, Parent_fd: int32(fd)}
	if info := new(unix.Stat_t); unix.Fstat(fd, info) == nil && info.Mode&unix.S_IFMT == unix.S_IFDIR {
		rule.Allowed_access = landlockWrites
	}
	unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}
