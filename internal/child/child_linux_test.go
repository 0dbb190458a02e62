package child

import (
	"bufio"
	"context"
	"os/exec"
	"syscall"
	"testing"
)

func TestRunReturnsOnceTheGroupIsEmpty(t *testing.T) {
	cmd := exec.Command("sh", "-c", `(echo ready; exec sleep 600) & wait`)
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { bufio.NewScanner(output).Scan(); cancel() }()
	Run(ctx, cmd)
	if syscall.Kill(-cmd.Process.Pid, 0) == nil {
		t.Error("the group lives on")
	}
}
