package chaos

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	return picture.Timeline{Title: o.label() + ": " + string(o.Result), Problem: o.Reason, IDs: ids, Entries: o.Timeline}
}

// save writes the timeline and the schedule. If it cannot, the failure is still worth its report.
func (o *Outcome) save(dir string, ids []spec.ID, steps string) {
	if dir == "" {
		return
	}
	base := filepath.Join(dir, o.label())
	saved := Saved{base + ".txt", base + ".html", base + ".schedule"}
	if !strings.Contains(steps, strings.TrimSpace(schedule.Header)) {
		steps = schedule.Header + strings.TrimPrefix(steps, "\ufeff")
	}
	var page strings.Builder
	err := cmp.Or(
		picture.HTML(&page, o.Picture(ids)),
		os.MkdirAll(dir, 0o777),
		os.WriteFile(saved.Page, []byte(page.String()), 0o666),
		os.WriteFile(saved.Text, []byte(strings.Join(o.findings(), "\n")+"\n\n"+timeline.Text(o.Timeline)), 0o666),
		os.WriteFile(saved.Schedule, []byte(steps), 0o666),
	)
	if err != nil {
		o.fail(fmt.Sprint("the timeline was not saved: ", err))
	} else {
		o.Saved = &saved
	}
}
