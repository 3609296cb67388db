package plan

import (
	"errors"
	"fmt"

	"github.com/sundown/sundown/spec"
)

// Leaving a step out makes a run remove less, and so needs no approval. The steps that make a backup are the exception.

// droppedBackups names the backups that an approval counted on, and that the plan no longer makes.
func (p Plan) droppedBackups(approved Plan) (dropped []string) {
	for _, h := range approved.startHooks() {
		if len(p.Steps) > 0 && !p.takes(spec.Step(h.Name), Node{}) {
			dropped = append(dropped, "go without the hook "+h.Name)
		}
	}
	was, now := approved.ToRescue(), p.ToRescue()
	p.Spec.Rescue = approved.Spec.Rescue
	for _, n := range p.nodesToRescue() {
		_, counted := was[n.Name]
		if _, made := now[n.Name]; counted && !made {
			dropped = append(dropped, "lose the snapshots and tokens of "+n.Name+" without a copy")
		}
	}
	return dropped
}

// checkSameBackups lets the rescue's folder change, as when its disk is full. Going without a backup takes a skip, which is on record.
func (p Plan) checkSameBackups(now spec.Spec, more Skips, finished func(spec.Step) bool) error {
	if now.Rescue != nil && p.Spec.Rescue == nil {
		return errors.New("rescue is new")
	}
	awaited := func(step spec.Step) bool { return p.takes(step, Node{}) && !finished(step) && !more.Step(step) }
	if now.Rescue == nil && awaited(spec.StepRescue) {
		return errors.New("rescue is gone, without " + skipRescue)
	}
	for _, h := range p.startHooks() {
		if _, kept := hookNamed(now, h.Name); !kept && awaited(spec.Step(h.Name)) {
			return fmt.Errorf("the hook %[1]s is gone; to go without it, keep it and add --skip %[1]s", h.Name)
		}
	}
	return nil
}
