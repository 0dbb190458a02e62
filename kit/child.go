package kit

import (
	"bufio"
	"context"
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
	childVariable   = "ELECT_KIT_TEST"    // names the test whose program the child runs
	seedVariable    = "ELECT_KIT_SEED"    // the test may work out another each time that it runs
	journalVariable = "ELECT_KIT_JOURNAL" // see openJournal
	placesVariable  = "ELECT_KIT_PLACES"  // if set, replies say where the goroutines wait

	greeting   = "elect kit: ready\n"
	refusal    = "elect kit: cannot go on: "
	retirement = "elect kit: retired"
)

type child struct {
	*supervised.Child
	kill          context.CancelFunc
	log, journal  string // the files of its standard error and its journal
	stdin, stdout *os.File
	replies       *bufio.Reader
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
	// The pipes of os/exec close when the child exits, and its last output would be lost.
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	c := &child{log: log.Name(), journal: log.Name() + ".journal", stdin: stdin, stdout: stdout, replies: bufio.NewReader(stdout)}
	command := exec.Command(binary, append([]string{"-test.run=" + only(s.test)}, flags()...)...)
	command.Env = append(os.Environ(), childVariable+"="+s.test, fmt.Sprint(seedVariable, "=", s.seed), journalVariable+"="+c.journal,
		"GOMAXPROCS=1", "GOGC=400", "GOTRACEBACK=single", "GORACE=halt_on_error=1", "TMPDIR="+s.dir)
	command.Env = append(command.Env, env...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = startDir, childIn, childOut, log
	alive, kill := context.WithCancel(s.ctx)
	c.kill = kill
	err = errors.Join(inErr, outErr)
	if err == nil {
		c.Child, err = supervised.Start(alive, command, 0)
	}
	childIn.Close()
	childOut.Close()
	if err == nil {
		err = c.awaitGreeting(s.test)
	}
	if err != nil {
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
			return fmt.Errorf("%s did not reach the kit when it was run again:\n%s%s", test, printed, c.death().text)
		}
	}
	return nil
}

func (c *child) stop() {
	c.kill()
	if c.Child != nil {
		c.Wait()
	}
	c.stdin.Close()
	c.stdout.Close()
	os.Remove(c.log)
	os.Remove(c.journal)
}

// play returns the reply to each line of the requests, or else how the child died.
func (c *child) play(requests string) (replies []string, end *death) {
	go io.WriteString(c.stdin, requests) // if this fails, so does the read
	for range strings.Count(requests, "\n") {
		line, err := c.replies.ReadString('\n')
		if err != nil {
			return nil, c.death()
		}
		replies = append(replies, line)
	}
	return replies, nil
}

// A death is how a child ended.
type death struct {
	text    string // its panic or refusal, or else its status and last line
	normal  bool   // its status was 0
	journal string
}

var lastWords = regexp.MustCompile(`(?m)^(panic: |fatal error: |WARNING: DATA RACE|` + refusal + "|" + retirement + `)`)

func (c *child) death() *death {
	status := c.Wait()
	log, _ := os.ReadFile(c.log)         // without it there is still the status
	journal, _ := os.ReadFile(c.journal) // only a program that may exit has one
	d := &death{text: strings.TrimSpace(string(log)), normal: status == nil}
	d.journal, _, _ = strings.Cut(string(journal), "\n")
	if at := lastWords.FindStringIndex(d.text); at != nil {
		d.text = shortenPanic(d.text[at[0]:])
		return d
	}
	how := "The program exited by itself. If it is meant to, set Options.OneShot."
	if status != nil {
		how = fmt.Sprintf("The program exited (%v).", status)
	}
	d.text = strings.TrimSpace(how + "\n" + d.text[strings.LastIndex(d.text, "\n")+1:])
	return d
}

// chaosCommand has a placeholder, since a test does not know the program that its package is part of.
const chaosCommand = `elect chaos --pattern 'leader is (\S+)' -- ./your-program '{id}'`

// fault returns an error if the child died of something that says nothing about the election.
func (d *death) fault() error {
	first, _, _ := strings.Cut(d.text, "\n")
	reason, refused := strings.CutPrefix(d.text, refusal)
	switch {
	case refused:
	case first == "WARNING: DATA RACE":
		return errors.New(d.text)
	case strings.Contains(first, "synctest"):
		reason = "two members share a channel, a timer or a context. Make it in Create:\n" + d.text
	case strings.HasPrefix(first, "panic: interface conversion:") && strings.Contains(first, "*kit."):
		reason = "the kit's connections and listeners are only a net.Conn and a net.Listener:\n" + d.text
	default:
		return nil
	}
	return fmt.Errorf("%s\nTo test the real processes instead, build the program and run:\n  %s", reason, chaosCommand)
}
