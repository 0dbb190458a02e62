package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/elect/elect/check/internal/format/lines"
	"github.com/elect/elect/internal/child"
)

// grace is how long a program has to exit once its input or output has ended.
const grace = time.Second

// An instance is one run of a command, with all the processes that it starts.
type instance struct {
	kill          context.CancelFunc
	stdin, stdout *os.File

	replies chan string // closed at the end of the output, after readErr is set
	readErr error

	*child.Child // done after cmd's status and stderr are final
	cmd          *exec.Cmd
	stderr       tail
}

func spawn(ctx context.Context, command []string, stderr io.Writer) (*instance, error) {
	if len(command) == 0 {
		return nil, errors.New("there is no command to run")
	}
	// The pipes of os/exec close when the program exits, and its last output would be lost.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()

	alive, kill := context.WithCancel(ctx)
	c := &instance{kill: kill, stdin: stdin, stdout: stdout, replies: make(chan string, 64)}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "ELECT_VERIFY=1") // a kit then takes over before the program's modules load
	cmd.Stdin, cmd.Stdout, cmd.WaitDelay = childIn, childOut, grace
	cmd.Stderr = io.MultiWriter(&c.stderr, cmp.Or(stderr, io.Discard))
	c.cmd = cmd
	c.Child, err = child.Start(alive, cmd)
	if err != nil {
		kill()
		return nil, errors.Join(fmt.Errorf("cannot start the program: %w", err), stdin.Close(), stdout.Close())
	}
	go c.read(alive)
	return c, nil
}

func (c *instance) read(alive context.Context) {
	defer close(c.replies)
	c.readErr = lines.Read("", c.stdout, func(_ int, line []byte) error {
		select {
		case c.replies <- string(line):
			return nil
		case <-alive.Done():
			return alive.Err()
		}
	})
}

// stop returns once the program is dead. It may be called again.
func (c *instance) stop() {
	c.kill()
	c.Wait()
	c.stdin.Close()
	c.stdout.Close()
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-4096):]
	return len(data), nil
}
