package chaos

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/elect/elect/check/internal/chaos/schedule"
	"github.com/elect/elect/check/internal/chaos/timeline"
	"github.com/elect/elect/check/internal/present/picture"
	"github.com/elect/elect/spec"
)

// Saved names the files of a failure.
type Saved struct {
	Text     string `json:"text"`
	Page     string `json:"page"`
	Schedule string `json:"schedule"`
}

// Picture returns the outcome's timeline, to be drawn.
func (o Outcome) Picture(ids []spec.ID) picture.Timeline {
	t := picture.Timeline{Title: o.label() + ": " + string(o.Result), Subtitle: o.command, Problem: cmp.Or(o.problem, o.Reason), Overlap: o.overlapped}
	t.IDs, t.Entries = ids, o.entries
	if o.Replays != nil {
		t.Title = "The search has found a failure. " + o.needs()
	}
	return t
}

// save writes the timeline and the schedule. If it cannot, the failure is still worth its report.
func (r *run) save(o *Outcome, j job, seen observation) {
	if r.SaveDir == "" {
		return
	}
	base := filepath.Join(r.SaveDir, o.label())
	saved := Saved{base + ".txt", base + ".html", base + ".schedule"}
	steps := schedule.Settings{Seed: &j.Seed, Hold: j.Hold, Deadline: min(time.Hour, seen.Deadline)}.Save(j.Text)
	var page strings.Builder
	err := cmp.Or(
		picture.HTML(&page, o.Picture(r.IDs)),
		os.MkdirAll(r.SaveDir, 0o777),
		os.WriteFile(saved.Page, []byte(page.String()), 0o666),
		os.WriteFile(saved.Text, []byte(strings.Join(o.findings(), "\n")+"\n\n"+timeline.Text(o.Timeline)), 0o666),
		os.WriteFile(saved.Schedule, []byte(steps), 0o666),
	)
	if err != nil {
		o.fail(fmt.Sprint("the timeline was not saved: ", err))
		return
	}
	o.Saved, o.replay = &saved, "in place of any --scenario, --schedule "+shellescape.Quote(saved.Schedule)
	if r.Replay != nil {
		o.replay = r.Replay(saved.Schedule)
	}
}
