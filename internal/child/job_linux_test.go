package child

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/elect/elect/internal/testenv"
)

// stubborn ignores SIGTERM, and so does its orphan in another session, which prints the guard's pid.
const stubborn = `trap "" TERM; (setsid sh -c "echo $PPID; exec sleep 600" &); sleep 600`

// A trial is a Job that runs a script. All its processes have its output open.
type trial struct {
	*testing.T
	Job
	stop   context.CancelFunc
	result chan error
	output *bufio.Reader

	mu       sync.Mutex
	deadline time.Time
	moved    chan struct{}
}

func newTrial(t *testing.T, script string) *trial {
	testenv.NeedsProgram(t, "setsid")
	r := &trial{T: t, result: make(chan error, 1), moved: make(chan struct{}), deadline: time.Now().Add(time.Hour)}
	r.Job = Job{Args: []string{"sh", "-c", script}, Stderr: os.Stderr, Grace: time.Hour, Left: r.left, Confined: CheckConfinement() == nil}
	r.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0") // or each guard would linger for a second
	return r
}

func (r *trial) left() (time.Duration, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Until(r.deadline), r.moved
}

func (r *trial) allow(d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deadline = time.Now().Add(d)
	close(r.moved)
	r.moved = make(chan struct{})
}

// renew keeps the deadline a second away, until stop is called.
func (r *trial) renew() (stop func()) {
	r.allow(time.Second)
	ctx, cancel := context.WithCancel(r.Context())
	go func() {
		for ctx.Err() == nil {
			r.allow(time.Second)
			time.Sleep(20 * time.Millisecond)
		}
	}()
	return cancel
}

func (r *trial) start() {
	output, input, err := os.Pipe()
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { output.Close() })
	output.SetReadDeadline(time.Now().Add(30 * time.Second))
	r.output, r.Stdout = bufio.NewReader(output), input
	ctx, stop := context.WithCancel(r.Context())
	r.stop = stop
	go func() {
		defer input.Close()
		r.result <- r.Job.Run(ctx)
	}()
}

func (r *trial) number() (n int) {
	if _, err := fmt.Fscanln(r.output, &n); err != nil {
		r.Fatal(err)
	}
	return n
}

// expect waits until every process is gone.
func (r *trial) expect(wantOutput, wantErr string) {
	r.Helper()
	output, err := io.ReadAll(r.output)
	if err != nil {
		r.Fatalf("something still runs: %v", err)
	}
	if err := <-r.result; string(output) != wantOutput || fmt.Sprint(err) != wantErr {
		r.Errorf("got %q and %v, want %q and %s", output, err, wantOutput, wantErr)
	}
}

func TestAJobSaysHowItsCommandEnded(t *testing.T) {
	for script, want := range map[string]string{
		"true":               "<nil>",
		"exit 9":             "exit status 9",
		"kill -s KILL $$":    "signal: killed",
		"setsid sleep 600 &": "<nil>",
		"kill -s PIPE $$":    "signal: broken pipe",
		"read line":          "exit status 1",
	} {
		r := newTrial(t, script)
		r.Grace = 100 * time.Millisecond // a shell that is being forked can lose SIGTERM
		r.start()
		r.expect("", want)
	}
}

func TestAJobWhoseDeadlineIsNearStartsOnlyIfThatMoves(t *testing.T) {
	for want, then := range map[string]func(*trial){
		"":          func(r *trial) { r.stop() },
		"started\n": func(r *trial) { r.allow(2 * time.Hour) },
	} {
		r := newTrial(t, "echo started")
		r.Notice = time.Hour
		r.start()
		time.Sleep(100 * time.Millisecond)
		then(r)
		r.expect(want, "<nil>")
	}
}

func TestTheDeadlineEndsAJobWhateverItsGrace(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"with a guard that runs": 0, "with a guard that is stopped": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newTrial(t, stubborn)
			stopRenewing := r.renew()
			r.start()
			guard := r.number()
			stopRenewing()
			syscall.Kill(guard, signal)
			r.expect("", ErrDeadline.Error())
			if left, _ := r.left(); left > 100*time.Millisecond {
				t.Errorf("it ended %v early", left)
			}
		})
	}
}

func TestAJobGetsNoticeOfItsDeadline(t *testing.T) {
	t.Parallel()
	r := newTrial(t, `trap "echo tidy; exit" TERM; echo 1; sleep 600 & wait`)
	r.Notice = time.Hour - time.Second
	r.start()
	r.number()
	r.expect("tidy\n", ErrDeadline.Error())
}

// The grace is longer than any one deadline, and the orphan is stopped, as by a terminal.
func TestAJobHasItsWholeGraceWhileTheDeadlineMoves(t *testing.T) {
	t.Parallel()
	r := newTrial(t, `setsid sh -c 'trap "sleep 1.2; echo tidy; exit" TERM; echo $$; kill -s STOP $$; while :; do sleep 0.1; done' & wait`)
	defer r.renew()()
	r.start()
	r.number()
	r.stop()
	r.expect("tidy\n", "signal: terminated")
}

func TestAStubbornJobIsKilledWhenTheGraceEnds(t *testing.T) {
	hurry := make(chan struct{})
	for _, grace := range []time.Duration{0, 20 * time.Millisecond, time.Hour} {
		r := newTrial(t, stubborn)
		r.Grace, r.Hurry = grace, hurry
		r.start()
		r.number()
		r.stop()
		if grace == time.Hour {
			close(hurry)
		}
		r.expect("", "signal: killed")
	}
}

// The Job is not confined, so this process must find the orphan.
func TestAJobIsGoneThoughItsGuardIsKilled(t *testing.T) {
	bystander := exec.Command("sleep", "600")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	r := newTrial(t, stubborn)
	r.Confined = false
	r.start()
	syscall.Kill(r.number(), syscall.SIGKILL)
	r.expect("", "its guard ended: signal: killed")
	bystander.Process.Signal(syscall.SIGTERM)
	if err := bystander.Wait(); fmt.Sprint(err) != "signal: terminated" {
		t.Errorf("a process from before the Job ended with %v", err)
	}
}
