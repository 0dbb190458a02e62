//go:build !linux

package child

import "errors"

// CheckConfinement fails. On macOS a process can leave its group unseen, and on
// Windows nothing kills a Job while this process is suspended.
func CheckConfinement() error { return errors.New("only Linux can confine a command") }
