package timed

import (
	"slices"

	"github.com/elect/elect/check/internal/engine/search"
	"github.com/elect/elect/check/internal/explore"
	"github.com/elect/elect/check/internal/explore/election"
	"github.com/elect/elect/check/internal/explore/pack"
	"github.com/elect/elect/check/internal/present/narrate"
	"github.com/elect/elect/model"
	"github.com/elect/elect/model/timed"
	"github.com/elect/elect/spec"
)

// Name stands where a program that is no reference algorithm would have its name.
const Name = "timed"

// Program returns the algorithm of any program whose timers have durations. It has no rules of its own.
func Program() model.Algorithm {
	return model.Algorithm{Name: Name, Time: timed.Ticks{}, Faults: timed.Ticks{}.Faults()}
}

var protocol = explore.Protocol{
	ReadInput: (*spec.Input).UnmarshalTimed, ReadOutput: (*spec.Output).UnmarshalTimed, WriteOutput: spec.Output.MarshalTimed,
	Fields: []string{"send", "leader", "set", "cancel", "state", "refusals", "ask", "among", "error", "crash", "assumes",
		"on_crash", "survives", "at", "offers", "refuses", "kit"},
	Open: true,
}

type checker struct{}

// Of returns w, whose policy is timed.Ticks, as a world to explore.
func Of(w model.World) explore.World { return explore.World{World: w, Checker: checker{}} }

func (checker) About(w model.World) explore.About {
	about := election.About(w)
	about.Title += ", latency " + narrate.Duration(w.Config.Timing.Latency)
	about.Safety = append(about.Safety, spec.NoError)
	about.Room -= 2
	if w.Config.Timing.Within > 0 {
		about.Safety = append(about.Safety, spec.ConvergesInTime)
	}
	about.Protocol, about.JudgesStart = protocol, true
	about.NamedTimers, about.Scripted = true, false
	about.Scene = func(s model.State) explore.Scene { return scene(w, s) }
	return about
}

func scene(w model.World, s model.State) explore.Scene {
	ids, scene := w.Config.IDs, explore.Scene{Time: ticks(w, s.Now)}
	for p, process := range s.Processes {
		if process.Paused > 0 {
			scene.Paused = append(scene.Paused, ids[p])
		}
		for q := p + 1; q < len(ids); q++ {
			if s.IsCut(p, q) {
				scene.Cut = append(scene.Cut, [2]spec.ID{ids[p], ids[q]})
			}
		}
	}
	return scene
}

func (checker) Pack(w explore.World, initial model.State) explore.Packed {
	return pack.New(w.World, initial, func() pack.Judge { return newJudge(w) })
}

// newJudge returns a judge that asks the plain model once for each way that the
// processes can look. Properties and a goal of the caller's own may read more than that.
func newJudge(w explore.World) pack.Judge {
	safety := w.About().Safety
	judge := func(s *model.State) search.Marks { return w.Broken(s, safety) | unsettled(&w.World, s) }
	if w.Properties != nil {
		return judge
	}
	judged, hasGoal := map[uint64]search.Marks{}, w.Time.(timed.Ticks).Goal != nil
	return func(s *model.State) search.Marks {
		key := looks(w.Config.IDs, s)
		marks, known := judged[key]
		if !known {
			marks = judge(s)
			judged[key] = marks
		} else if hasGoal {
			marks = marks&^search.Unsettled | unsettled(&w.World, s)
		}
		return marks
	}
}

func unsettled(w *model.World, s *model.State) search.Marks {
	if timed.Agreed(w, *s) {
		return 0
	}
	return search.Unsettled
}

// looks returns all that the properties of an election read, in 7 bits for each process.
func looks(ids []spec.ID, s *model.State) uint64 {
	key := model.Bit(s.Severed != 0)
	for _, p := range s.Processes {
		leader := uint64(1 + slices.IndexFunc(ids, p.Leader.Is))
		key = key<<7 | leader<<3 | model.Bit(p.Up)<<2 | model.Bit(p.Paused > 0)<<1 | model.Bit(p.Error != "")
	}
	return key
}
