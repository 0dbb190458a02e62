package search

import (
	"slices"
	"testing"
)

func TestACodeFitsRowsThatALimitHasLeftNarrow(t *testing.T) {
	l := newLayout(1)
	for l.words() <= nearWords {
		l.widen()
	}
	code, err := l.Encode(0, 5)
	var batch Batch
	row := batch.Add(Edge{}, make([]uint64, nearWords))
	code.Toggle(row)
	if err != nil || !slices.Equal(row, []uint64{5, 0, 0}) {
		t.Errorf("got %v, %v", row, err)
	}
}
