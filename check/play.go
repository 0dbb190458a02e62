package check

import (
	"cmp"
	"context"

	"github.com/elect/elect/check/internal/play"
	"github.com/elect/elect/check/internal/verify"
	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Play serves the page of elect play on a port of 127.0.0.1, or with 0 on a free
// one, until ctx ends. Once it listens, it calls ready with the address of the
// algorithm's first page; "" is Bully. The page offers all the reference algorithms.
func Play(ctx context.Context, algorithm string, port int, ready func(address string)) error {
	return play.Serve(ctx, play.Menu{Algorithms: Algorithms()}, algorithm, port, ready)
}

// Play is the function Play for the checker's algorithm alone.
func (c Checker) Play(ctx context.Context, port int, ready func(address string)) error {
	if _, err := c.world(spec.Config{IDs: []spec.ID{1}}); err != nil {
		return err
	}
	return play.Serve(ctx, play.Menu{Algorithms: []model.Algorithm{c.algorithm}}, "", port, ready)
}

// PlayProgram is Play with a program in place of the algorithm's rules. When it returns, the program has ended.
func (c Checker) PlayProgram(ctx context.Context, p Program, port int, ready func(address string)) error {
	child, err := c.start(ctx, p)
	if err != nil {
		return err
	}
	a, base, err := verify.Playable(ctx, verify.OnPipe(child), c.algorithm)
	if err == nil {
		err = play.Serve(ctx, play.Menu{Algorithms: []model.Algorithm{a}, Program: &base}, "", port, ready)
	}
	return cmp.Or(err, child.Close())
}
