//go:build unix

package main

import (
	"context"
	"os/exec"
	"runtime"

	"github.com/elect/elect/internal/child"
)

// underLoad runs job beside so many busy processes for each core, at the nodes' own priority.
func underLoad(busy int, job func()) error {
	ctx, stop := context.WithCancel(context.Background())
	var spinners []*child.Child
	defer func() {
		stop()
		for _, spinner := range spinners {
			spinner.Wait()
		}
	}()
	for range busy * runtime.NumCPU() {
		spinner, err := child.Start(ctx, exec.Command("/bin/sh", "-c", "while :; do :; done"))
		if err != nil {
			return err
		}
		spinners = append(spinners, spinner)
	}
	job()
	return nil
}
