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
	*child.Piped // done after cmd's status and stderr are final
	cmd          *exec.Cmd
	stderr       tail
	stopReading  context.CancelFunc

	replies chan string // closed at the end of the output, after readErr is set
	readErr error
}

func spawn(ctx context.Context, command []string, stderr io.Writer) (*instance, error) {
	if len(command) == 0 {
		return nil, errors.New("there is no command to run")
	}
	c := &instance{cmd: exec.Command(command[0], command[1:]...), replies: make(chan string, 64)}
	c.cmd.Env = append(os.Environ(), "ELECT_VERIFY=1") // a kit then takes over before the program's modules load
	c.cmd.Stderr, c.cmd.WaitDelay = io.MultiWriter(&c.stderr, cmp.Or(stderr, io.Discard)), grace
	var err error
	c.Piped, err = child.StartPiped(ctx, c.cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot start the program: %w", err)
	}
	ctx, c.stopReading = context.WithCancel(ctx)
	go c.read(ctx)
	return c, nil
}

func (c *instance) read(alive context.Context) {
	defer close(c.replies)
	c.readErr = lines.Read("", c.Stdout, func(_ int, line []byte) error {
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
	c.stopReading()
	c.Stop()
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-4096):]
	return len(data), nil
}
