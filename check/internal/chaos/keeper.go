package chaos

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/elect/elect/check/internal/chaos/namespace"
	"github.com/elect/elect/internal/child"
)

// Keeper plays one job in namespaces. It reads the job from its input, stops when that
// closes, and prints what it saw. Whatever it started dies with it.
var Keeper = child.Helper{Name: "(elect chaos keeper)", Main: keep}

func keep([]string) int {
	var j job
	if err := gob.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return 2
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		io.Copy(io.Discard, os.Stdin)
		stop()
		time.Sleep(keeperGrace)
		os.Exit(3)
	}()
	if err := json.NewEncoder(os.Stdout).Encode(j.play(ctx, nil)); err != nil {
		return 2
	}
	return 0
}

// keeperGrace is how long a keeper that has been told to stop has for its report.
const keeperGrace = 300 * time.Millisecond

// playInKeeper returns as soon as the job's processes are dead. wait waits for the keeper's own end,
// which takes the kernel a while.
func (j job) playInKeeper(ctx context.Context) (seen observation, wait func()) {
	failed := func(err error) (observation, func()) { return observation{Error: err.Error()}, func() {} }
	cmd, err := Keeper.Command()
	if err != nil {
		return failed(errors.New("this program's main function does not call check.ServeHelpers"))
	}
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return failed(err)
	}
	if err := namespace.Isolate(cmd); err != nil {
		return failed(err)
	}
	defer context.AfterFunc(ctx, func() { input.Close() })()
	gob.NewEncoder(input).Encode(j) // if that fails, so does the next
	err = json.NewDecoder(output).Decode(&seen)
	if err == nil {
		return seen, func() { cmd.Wait() }
	}
	err = cmd.Wait()
	if ctx.Err() != nil {
		return observation{Interrupted: true}, func() {}
	}
	return failed(fmt.Errorf("the keeper of the namespaces has gone (%v): %.4000s", err, complaint.String()))
}
