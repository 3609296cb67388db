package chaos_test

import (
	"cmp"
	"path"
	"slices"
)

// A cell is one run: a scenario, a fault, and where that strikes. An undisturbed run has no fault.
type cell struct {
	// name is SCENARIO/FAULT/MOMENT/ACTIVITY.
	name string
	*reference
	fault    *fault
	triggers []trigger
	// lone is set for a kill at a scenario's only such point, which therefore has no cell for every activity.
	lone bool
}

// everyActivity ends the name of a cell that is struck at each activity in turn.
const everyActivity = "every"

// matrix lists all the cells. A scenario brings only the points that its base does not have.
func matrix(references []*reference) []cell {
	var cells []cell
	for _, ref := range references {
		sightings := slices.Clone(ref.sightings)
		if i := slices.IndexFunc(references, func(r *reference) bool { return r.scenario == ref.base }); i >= 0 {
			sightings = slices.DeleteFunc(sightings, references[i].saw)
		}
		// Activities that run together are seen in any order, and a seed must always choose the same cells.
		slices.SortFunc(sightings, func(a, b sighting) int { return cmp.Compare(a.String(), b.String()) })
		for _, f := range faults {
			for _, when := range f.moments {
				if f.suits(ref.scenario) {
					cells = append(cells, ref.cells(f, when, sightings)...)
				}
			}
		}
	}
	return cells
}

func (ref *reference) saw(s sighting) bool {
	return slices.ContainsFunc(ref.sightings, func(own sighting) bool { return own.point == s.point })
}

func (ref *reference) cells(f *fault, when moment, sightings []sighting) []cell {
	name := func(activity string) string { return path.Join(ref.name, f.name, string(when), activity) }
	var cells []cell
	var all []trigger
	for _, s := range sightings {
		if at, possible := s.trigger(when, f.system); possible {
			cells, all = append(cells, cell{name: name(s.String()), reference: ref, fault: f, triggers: []trigger{at}}), append(all, at)
		}
	}
	switch {
	case f.victim == "" || f.downtime > 0 || ref.scenario == bareMetal:
	case len(all) == 1:
		cells[0].lone = true
	case len(all) > 1:
		cells = append(cells, cell{name: name(everyActivity), reference: ref, fault: f, triggers: all})
	}
	return cells
}
