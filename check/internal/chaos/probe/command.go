package probe

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/elect/elect/check/internal/chaos/clock"
)

type command struct {
	Format
	start   func(stdout, stderr *os.File) (clock.Process, error)
	process clock.Process
	streams [2]*os.File
}

// Command returns a probe that runs a command, and reads its standard output whatever its exit status.
func (f Format) Command(start func(stdout, stderr *os.File) (clock.Process, error)) Probe {
	return &command{Format: f, start: start}
}

func (c *command) Ask() (Answer, error) {
	if c.process == nil {
		if err := c.begin(); err != nil {
			c.Cancel()
			return Answer{}, err
		}
	}
	ended, err := c.process.Ended()
	if !ended {
		return Answer{}, ErrPending
	}
	defer c.Cancel()
	status := "exit status 0"
	if err != nil {
		status = fmt.Sprintf("%v (%.200q)", err, strings.TrimSpace(tail(c.streams[1])))
	}
	return c.reply("the command of --ask", status, tail(c.streams[0]))
}

func (c *command) begin() (err error) {
	for i := range c.streams {
		c.streams[i], err = ScratchFile()
		if err != nil {
			return err
		}
	}
	c.process, err = c.start(c.streams[0], c.streams[1])
	return err
}

func (c *command) Cancel() {
	if c.process != nil {
		c.process.Kill()
	}
	for _, file := range c.streams {
		file.Close()
	}
	c.process, c.streams = nil, [2]*os.File{}
}

// ScratchFile returns a file with no name, for what a script prints.
func ScratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "elect-")
	if err == nil {
		os.Remove(file.Name())
	}
	return file, err
}

// tail returns the end of a file, since the last match counts.
func tail(file *os.File) string {
	size, _ := file.Seek(0, io.SeekEnd)
	text := make([]byte, min(size, maxText))
	n, _ := file.ReadAt(text, size-int64(len(text)))
	return string(text[:n])
}
