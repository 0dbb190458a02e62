package picture

import (
	"fmt"
	"math"
	"slices"

	"github.com/elect/elect/spec"
)

// A cluster is the processes in a circle, through all the frames. Each part is
// there once for as long as it stays the same, and the page shows those of the
// current frame.
type cluster struct {
	Size    float64
	Centre  point
	Radius  float64
	Nodes   []lasting[node]
	Links   []lasting[link]
	Flights []lasting[string]
}

// A lasting part is shown from the frame From to the frame To.
type lasting[T comparable] struct {
	From, To int
	Part     T
}

type node struct {
	Head, Tag      badge
	Acts, Offends  bool
	Paused, Tagged bool
}

// A link is the messages from one process to another, or a cut between them. Its
// Chip has no text if there is no room for one.
type link struct {
	Stroke stroke
	Chip   badge
}

const nodeRadius = 19

func circle(s *story) cluster {
	c := cluster{Radius: max(122, 13*float64(len(s.ids)))}
	c.Size = 2 * (c.Radius + 48)
	c.Centre = point{c.Size / 2, c.Size / 2}
	at := func(id spec.ID) point {
		sin, cos := math.Sincos(2 * math.Pi * float64(slices.Index(s.ids, id)) / float64(len(s.ids)))
		return c.Centre.toward(point{c.Centre.X + 1e3*sin, c.Centre.Y - 1e3*cos}, c.Radius, 0)
	}
	nodes := func(i int) (nodes []node) {
		f := &s.Frames[i]
		for place, id := range s.ids {
			l := f.looks[place]
			head, tagged := plate(at(id), fmt.Sprint(id), 14, 2*nodeRadius, l.style), plate(point{}, l.tag, 10, 16, l.style)
			tagged.At = at(id).toward(c.Centre, -nodeRadius-11, 0)
			if tagged.Width > 24 { // it would hide the id if it stood at its side
				tagged.At = point{at(id).X, at(id).Y + math.Copysign(nodeRadius+11, at(id).Y-c.Centre.Y)}
			}
			nodes = append(nodes, node{head, tagged, f.acts(id), slices.Contains(f.offenders, id), l.paused, l.tagged()})
		}
		return nodes
	}
	c.Nodes = overTime(s, nodes)
	initials := s.initials()
	c.Links = overTime(s, func(i int) []link {
		var ways []way
		for _, ends := range s.Frames[i].cuts {
			from, to := at(ends[0]).toward(at(ends[1]), nodeRadius, 0), at(ends[1]).toward(at(ends[0]), nodeRadius, 0)
			ways = append(ways, way{stroke{Line: path(from, to), Style: "cut"}, from, to, [3]string{"cut", "cut", "cut"}})
		}
		for _, ms := range s.onLinks(i) {
			if m := ms[0]; m.from != m.to {
				ways = append(ways, linking(at(m.from), at(m.to), ms, i, initials))
			}
		}
		return labelled(ways, nodes(i), c.Size)
	})
	for _, m := range s.messages {
		if m.sent < m.ended {
			c.Flights = append(c.Flights, lasting[string]{m.sent, m.ended - 1, fmt.Sprintf("%d → %d  %s", m.from, m.to, m.text)})
		}
	}
	return c
}

// onLinks returns, link by link, the messages in flight in a frame or lost in it.
func (s *story) onLinks(frame int) (links [][]*message) {
	places := map[[2]spec.ID]int{}
	for _, m := range s.messages {
		if m.sent <= frame && (frame < m.ended || frame == m.ended && m.lost()) {
			ends := [2]spec.ID{m.from, m.to}
			if _, seen := places[ends]; !seen {
				places[ends] = len(links)
				links = append(links, nil)
			}
			links[places[ends]] = append(links[places[ends]], m)
		}
	}
	return links
}

// linking draws a link a little to the right of its way, so that the opposite
// link has room. It is named by its oldest message.
func linking(p, q point, messages []*message, frame int, initials map[string]string) way {
	const aside = 9
	from, to := p.toward(q, nodeRadius, aside), q.toward(p, nodeRadius, -aside)
	w := way{stroke: pointing(from, to, 4, ""), from: from, to: to}
	if left := slices.DeleteFunc(slices.Clone(messages), func(m *message) bool { return m.ended == frame }); len(left) > 0 {
		messages = left
	} else {
		w.stroke = crossedOut(from, to.toward(from, 7, 0))
	}
	for i, name := range []string{messages[0].label(), messages[0].kind(), initials[messages[0].kind()]} {
		w.names[i] = name
		if len(messages) > 1 {
			w.names[i] += fmt.Sprint(" +", len(messages)-1)
		}
	}
	return w
}

// overTime merges the parts of successive frames that are the same.
func overTime[T comparable](s *story, parts func(frame int) []T) (all []lasting[T]) {
	latest := map[T]int{}
	for i := range s.Frames {
		for _, part := range parts(i) {
			if k, seen := latest[part]; seen && all[k].To == i-1 {
				all[k].To = i
			} else {
				latest[part] = len(all)
				all = append(all, lasting[T]{i, i, part})
			}
		}
	}
	return all
}
