package kit

import (
	"reflect"
	"slices"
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

// A bubbleView answers two questions for which synctest has no call: when a bubble's
// timers are due, and whether any of its goroutines is busy. It only reads, through
// package reflect, so a runtime that differs gives an error and can come to no harm.
type bubbleView struct {
	root reflect.Value // the runtime's record of the goroutine that starts the bubbles

	bubble, running, heap, timer, when, isChan, blocked []int // the paths of fields
}

// viewBubbles returns the view of each bubble that the calling goroutine starts later.
// A complaint points to its bubble, and that to this goroutine.
func viewBubbles(t *testing.T) *bubbleView {
	complaint := reflect.ValueOf(inBubble(t, func() { go func() { select {} }() }))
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
	var f reflect.StructField
	if in.Kind() == reflect.Struct {
		f, _ = in.FieldByName(name)
	}
	if f.Type == nil || f.Type.Kind() != kind {
		refuse("the kit cannot find the timers in this version of Go")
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
