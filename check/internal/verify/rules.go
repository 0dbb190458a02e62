package verify

import (
	"context"
	"sync"

	"github.com/elect/elect/model"
	"github.com/elect/elect/spec"
)

// Playable returns the algorithm with a subject in place of its rules, for runs that are
// chosen by hand. It also returns the settings that the subject's first run shows it to need.
func Playable(ctx context.Context, subject Subject, a model.Algorithm) (model.Algorithm, spec.Config, error) {
	v, err := newVerifier(ctx, subject, Options{Algorithm: a})
	if err != nil {
		return a, spec.Config{}, err
	}
	var base spec.Config
	err = v.providing(func() (err error) {
		base, err = v.firstRun()
		return err
	})

	c := v.cache
	var mu sync.Mutex
	a = c.algorithm
	a.RuleNames = nil
	a.Rules = func(self spec.ID, ids []spec.ID, from model.Local, in spec.Input) (spec.Output, string, error) {
		mu.Lock()
		defer mu.Unlock()
		c.allow(runRequests)
		return c.rules(self, ids, from, in)
	}
	return a, base, err
}

// firstRun plays the cold start of the ladder's first configuration, and returns what the ladder's have in common.
func (v *verifier) firstRun() (spec.Config, error) {
	base, rungs, err := v.cache.policy.ladder(v)
	if err != nil {
		return base, err
	}
	base.IDs = rungs[0].IDs
	w, err := v.cache.policy.world(v.cache, base)
	if err != nil {
		return base, err
	}
	v.cache.allow(runRequests)
	_, _, err = w.Boot()
	return w.Config, err
}
