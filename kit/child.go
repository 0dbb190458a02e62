package kit

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"

	supervised "github.com/elect/elect/internal/child"
)

// Go cannot end a goroutine from outside, nor recover from its panic. So the
// program runs in a child: the test binary again, which speaks the adapter protocol.
// It is replaced once it has died, or has retired with many goroutines of discarded members.
const (
	childVariable  = "ELECT_KIT_TEST"   // names the test whose program the child runs
	seedVariable   = "ELECT_KIT_SEED"   // the test may work out another each time that it runs
	placesVariable = "ELECT_KIT_PLACES" // if set, replies say where the goroutines wait

	greeting   = "elect kit: ready\n"
	refusal    = "elect kit: cannot go on: "
	retirement = "elect kit: retired"
)

type child struct {
	*supervised.Piped
	log     string // the file of its standard error
	replies *bufio.Reader
}

// only returns the pattern for -run that selects one test.
func only(test string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
}

// The test may change its folder, and the child must begin where it began.
var startDir, _ = os.Getwd()

// flags returns those of this test that may change the program. Most of package testing's are about its output.
func flags() (args []string) {
	for rest := os.Args[1:]; len(rest) > 0; rest = rest[1:] {
		name := strings.TrimLeft(rest[0], "-")
		if !strings.HasPrefix(name, "test.") || strings.HasPrefix(name, "test.short") {
			args = append(args, rest[0])
		} else if f := flag.Lookup(name); f != nil && f.DefValue != "false" && len(rest) > 1 {
			rest = rest[1:] // its value
		}
	}
	return args
}

func (s *session) startChild(env ...string) (*child, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(s.dir, "stderr")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command(binary, append([]string{"-test.run=" + only(s.test)}, flags()...)...)
	command.Env = append(os.Environ(), childVariable+"="+s.test, fmt.Sprint(seedVariable, "=", s.seed),
		"GOMAXPROCS=1", "GOGC=400", "GOTRACEBACK=single", "GORACE=halt_on_error=1", "TMPDIR="+s.dir)
	command.Env = append(command.Env, env...)
	command.Dir, command.Stderr = startDir, log
	piped, err := supervised.StartPiped(s.ctx, command)
	if err != nil {
		return nil, err
	}
	c := &child{piped, log.Name(), bufio.NewReader(piped.Stdout)}
	if err := c.awaitGreeting(s.test); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

func (c *child) awaitGreeting(test string) error {
	for printed := ""; !strings.HasSuffix(printed, greeting); {
		line, err := c.replies.ReadString('\n')
		printed += line
		if err != nil {
			return fmt.Errorf("%s did not reach the kit when it was run again:\n%s%s", test, printed, c.death())
		}
	}
	return nil
}

func (c *child) stop() {
	c.Stop()
	os.Remove(c.log)
}

// play returns the reply to each line of the requests, or else how the child died.
func (c *child) play(requests string) (replies []string, death string) {
	go io.WriteString(c.Stdin, requests) // if this fails, so does the read
	for range strings.Count(requests, "\n") {
		line, err := c.replies.ReadString('\n')
		if err != nil {
			return nil, c.death()
		}
		replies = append(replies, line)
	}
	return replies, ""
}

var lastWords = regexp.MustCompile(`(?m)^(panic: |fatal error: |WARNING: DATA RACE|` + refusal + "|" + retirement + `)`)

// death returns the panic or refusal of a child that has ended, or else its status and last line.
func (c *child) death() string {
	status := c.Wait()
	log, _ := os.ReadFile(c.log) // without it there is still the status
	text := strings.TrimSpace(string(log))
	if at := lastWords.FindStringIndex(text); at != nil {
		return shortenPanic(text[at[0]:])
	}
	how := "The program exited by itself. If it is meant to end, let Start return instead, and set Options.OneShot."
	if status != nil {
		how = fmt.Sprintf("The program exited (%v).", status)
	}
	return strings.TrimSpace(how + "\n" + text[strings.LastIndex(text, "\n")+1:])
}

// chaosCommand has a placeholder, since a test does not know the program that its package is part of.
const chaosCommand = `elect chaos --pattern 'leader is (\S+)' -- ./your-program '{id}'`

// gapOf returns an error if a child died of something that says nothing about the election.
func gapOf(death string) error {
	first, _, _ := strings.Cut(death, "\n")
	reason, refused := strings.CutPrefix(death, refusal)
	switch {
	case refused:
	case first == "WARNING: DATA RACE":
		return errors.New(death)
	case strings.Contains(first, "synctest"):
		reason = "two members share a channel, a timer or a context. Make it in Create:\n" + death
	case strings.HasPrefix(first, "panic: interface conversion:") && strings.Contains(first, "*kit."):
		reason = "the kit's connections and listeners are only a net.Conn and a net.Listener:\n" + death
	default:
		return nil
	}
	return fmt.Errorf("%s\nTo test the real processes instead, build the program and run:\n  %s", reason, chaosCommand)
}
