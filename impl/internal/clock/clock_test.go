package clock

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASuspendCounts(t *testing.T) {
	awake, asleep, reading := time.Hour, 3*time.Hour, time.Microsecond
	read := func(extra *time.Duration) func() time.Duration {
		return func() time.Duration {
			awake += reading
			return awake + *extra
		}
	}
	m := newSleepMeter(read(&asleep), read(new(time.Duration)))
	for _, step := range []struct{ reading, suspend, want time.Duration }{
		{time.Microsecond, 0, 0},
		{time.Second, 0, 0}, // the process is paused between its readings
		{time.Microsecond, time.Minute, time.Minute - 2*time.Microsecond},
		{time.Second, 0, time.Minute - 2*time.Microsecond},
	} {
		reading = step.reading
		asleep += step.suspend
		if got := m.asleep(); got != step.want {
			t.Errorf("%+v: got %v", step, got)
		}
	}
}

func TestNowAddsASuspendToGosClock(t *testing.T) {
	defer func(real *sleepMeter) { system = real }(system)
	var asleep time.Duration
	system = newSleepMeter(func() time.Duration { return withoutSleep() + asleep }, withoutSleep)
	synctest.Test(t, func(t *testing.T) {
		began := Now()
		time.Sleep(time.Second)
		if passed := Now().Sub(began); passed != time.Second {
			t.Errorf("a second counts as %v", passed)
		}
		asleep = time.Hour
		if passed := Now().Sub(began); passed.Round(time.Minute) != time.Hour {
			t.Errorf("a suspend of an hour counts as %v", passed)
		}
	})
}
