package kit

import (
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// inBubble runs f on synctest's clock, and then leaves its goroutines blocked for
// ever, as a crash does. It returns synctest's complaint about them.
func inBubble(t *testing.T, f func()) (complaint any) {
	defer func() { complaint = recover() }()
	synctest.Test(t, func(*testing.T) { f() })
	return nil
}

// A bubbleView answers two questions for which synctest has no call: when a bubble's timers are due,
// and whether any of its goroutines is busy. The checker must hear of a timer before it fires, so
// to let time pass and see what wakes is no substitute. A view only reads, through package reflect.
type bubbleView struct {
	root reflect.Value // the runtime's record of the goroutine that starts the bubbles

	bubble, running, heap, timer, when, isChan, blocked []int // the paths of fields
}

// runtimeField gives the runtime's name for a field. Tests replace it, to stand for other versions of Go.
var runtimeField = func(name string) string { return name }

// viewBubbles returns the view of each bubble that the calling goroutine starts later. It refuses
// a runtime that lacks one of the fields, or means something else by it. A panic would
// be taken for the program's, and a wrong timer for a run that the program takes.
func viewBubbles(t *testing.T) (v *bubbleView) {
	var works bool
	defer func() {
		_ = recover() // then it does not work
		if !works {
			refuse("the kit cannot read the timers of testing/synctest in %s. Use a later elect, or an earlier Go.", runtime.Version())
		}
	}()
	v = newView(reflect.ValueOf(inBubble(t, func() { go func() { select {} }() })))
	inBubble(t, func() { works = v.seesKnownTimers() })
	return v
}

// seesKnownTimers tries the view in a new bubble, on each kind of timer and on a goroutine that is busy.
func (v *bubbleView) seesKnownTimers() bool {
	defer func() { _ = recover() }() // a bubble does not pass on a panic
	epoch := time.Now()
	var released atomic.Bool
	go func() {
		for !released.Load() {
			runtime.Gosched()
		}
		time.Sleep(1 * time.Second)
	}()
	seenBusy := !v.quiet()
	released.Store(true)

	time.AfterFunc(2*time.Second, func() {})
	go func() { <-time.After(3 * time.Second) }()
	go func() { <-time.Tick(4 * time.Second) }()
	time.AfterFunc(time.Hour, func() {}).Reset(5 * time.Second)
	time.AfterFunc(time.Hour, func() {}).Stop()
	go func() { // a timer that was awaited, and no longer is
		select {
		case <-time.After(time.Hour):
		case <-time.After(time.Millisecond):
		}
	}()
	time.Sleep(2 * time.Millisecond)
	synctest.Wait()
	want := []time.Duration{1 * time.Second, 2 * time.Second, 3 * time.Second, 4 * time.Second, 5 * time.Second}
	return seenBusy && v.quiet() && slices.Equal(v.dues(epoch), want)
}

// newView starts from a complaint of synctest's, which points to its bubble, and that to its root. It panics if a field is missing.
func newView(complaint reflect.Value) *bubbleView {
	path, bubble := field(complaint.Type(), "bubble", reflect.Pointer)
	rootPath, root := field(bubble, "root", reflect.Pointer)
	v := &bubbleView{root: complaint.FieldByIndex(path).Elem().FieldByIndex(rootPath).Elem()}
	v.bubble, _ = field(root, "bubble", reflect.Pointer)
	v.running, _ = field(bubble, "running", reflect.Int)
	timersPath, timers := field(bubble, "timers", reflect.Struct)
	heapPath, entry := field(timers, "heap", reflect.Slice)
	v.heap = slices.Concat(timersPath, heapPath)
	timerPath, timer := field(entry, "timer", reflect.Pointer)
	v.timer = timerPath
	v.when, _ = field(timer, "when", reflect.Int64)
	v.isChan, _ = field(timer, "isChan", reflect.Bool)
	v.blocked, _ = field(timer, "blocked", reflect.Uint32)
	return v
}

// field returns the path of a field and its type, or the type of its elements if it has any.
func field(in reflect.Type, name string, kind reflect.Kind) ([]int, reflect.Type) {
	f, found := in.FieldByName(runtimeField(name))
	if !found || f.Type.Kind() != kind {
		panic(name)
	}
	if kind == reflect.Pointer || kind == reflect.Slice {
		return f.Index, f.Type.Elem()
	}
	return f.Index, f.Type
}

func (v *bubbleView) current() reflect.Value { return v.root.FieldByIndex(v.bubble).Elem() }

// quiet reports whether all the other goroutines of the caller's bubble are durably blocked.
func (v *bubbleView) quiet() bool { return v.current().FieldByIndex(v.running).Int() == 1 }

// dues returns when the timers are due that something waits for, in order. The bubble must be quiet.
func (v *bubbleView) dues(epoch time.Time) (dues []time.Duration) {
	heap := v.current().FieldByIndex(v.heap)
	for i := range heap.Len() {
		timer := heap.Index(i).FieldByIndex(v.timer).Elem()
		when := timer.FieldByIndex(v.when).Int()
		awaited := !timer.FieldByIndex(v.isChan).Bool() || timer.FieldByIndex(v.blocked).Uint() > 0
		if when > 0 && awaited {
			dues = append(dues, time.Unix(0, when).Sub(epoch))
		}
	}
	slices.Sort(dues)
	return slices.Compact(dues)
}
