package host

import (
	"hash/fnv"
	"maps"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// Progress carries a purge's count from one attempt to the next. Its zero value records nothing.
type Progress struct {
	// Earlier are the removals that the previous attempt began, but could not confirm.
	Earlier facts.Unsure
	// Report is told how far the purge has come, and what holds it up, if anything does.
	Report func(now facts.Removals, waiting string)
	// Save is called before a removal. It must not return until the count would survive a kill of this process.
	Save func(now facts.Removals) error
}

// A counter counts what one call of Purge has removed. It outlives a lost connection.
type counter struct {
	Progress
	sample int
	// stopped says why no more removals may begin.
	stopped func() error
	removed []item
	// earlier are those of Earlier that turned out to be gone. It is nil until the first scan.
	earlier *facts.Items
	// intended are the items that were saved as about to be removed, and have not yet been seen gone.
	intended map[string]item
	// unsure are Docker's containers whose removal failed or was cut off, and may yet take effect.
	unsure map[string]item
	// listed is what the last scan found outside Docker.
	listed map[string]item
	// needsListing is set from any removal until the next listing, and needsScan from a removal by root until the next scan.
	needsListing, needsScan bool
}

func newCounter(sample int, progress Progress, stopped func() error) *counter {
	return &counter{Progress: progress, sample: sample, stopped: stopped, intended: map[string]item{}, unsure: map[string]item{}}
}

// countEarlier checks the previous attempt's unconfirmed removals against this attempt's first scan.
func (t *counter) countEarlier(found []item) {
	if t.earlier != nil {
		return
	}
	shown := map[uint64]item{}
	for _, it := range found {
		shown[it.key()] = it
	}
	t.earlier = &facts.Items{}
	for _, key := range t.Earlier.Keys {
		if it, there := shown[key]; !there {
			t.earlier.Total++
			if name, named := t.Earlier.Names[key]; named {
				t.earlier.Sample = append(t.earlier.Sample, name)
			}
		} else if it.inDocker() {
			t.unsure[it.id] = it // dockerd finishes a removal whose caller has died
		}
	}
}

// saveIntent comes before each removal. It saves all that was found, so that a purge usually saves once.
func (t *counter) saveIntent(found []item) error {
	if err := t.stopped(); err != nil {
		return err
	}
	known := len(t.intended)
	maps.Copy(t.intended, byID(found))
	if len(t.intended) > known && t.Save != nil {
		if err := t.Save(t.removals(t.intended)); err != nil {
			return err
		}
	}
	t.needsListing = true
	return nil
}

// countGone counts as removed those of the pending items that a listing no longer shows.
func (t *counter) countGone(pending map[string]item, found []item) {
	t.needsListing = false
	shown := byID(found)
	var gone []item
	for id, it := range pending {
		if _, ok := shown[id]; !ok {
			gone = append(gone, it)
		}
	}
	t.record(gone)
}

func (t *counter) record(gone []item) {
	for _, it := range gone {
		delete(t.unsure, it.id)
		delete(t.intended, it.id)
	}
	if t.removed = append(t.removed, gone...); len(gone) > 0 {
		t.report("")
	}
}

func (t *counter) report(waiting string) {
	if t.Report != nil {
		t.Report(t.removals(t.intended), waiting)
	}
}

// result reports as unconfirmed only the removals that were really begun, since no more will be.
func (t *counter) result() facts.Removals {
	if t.earlier == nil {
		return facts.Removals{}
	}
	if t.needsScan {
		return t.removals(t.listed)
	}
	result := t.removals(nil)
	result.Unsure.Seen = !t.needsListing
	return result
}

// removals returns the count so far. The unconfirmed items are those in unsure and those in more.
func (t *counter) removals(more map[string]item) facts.Removals {
	unconfirmed := maps.Clone(t.unsure)
	maps.Copy(unconfirmed, more)
	unsure := &facts.Unsure{Names: map[uint64]spec.Item{}}
	// Those that go first are the likeliest to need their names.
	for _, it := range slices.SortedFunc(maps.Values(unconfirmed), func(a, b item) int { return int(a.rank - b.rank) }) {
		if unsure.Keys = append(unsure.Keys, it.key()); len(unsure.Names) < t.sample {
			unsure.Names[it.key()] = it.Item
		}
	}
	removed := summarise(t.removed, t.sample)
	if t.earlier != nil {
		removed = t.earlier.Plus(removed, t.sample)
	}
	return facts.Removals{Removed: removed, Unsure: unsure}
}

// key fits a JSON number that any program reads exactly.
func (it item) key() uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(it.id))
	return hash.Sum64() % (1 << 53)
}

func byID(items []item) map[string]item {
	index := make(map[string]item, len(items))
	for _, it := range items {
		index[it.id] = it
	}
	return index
}
