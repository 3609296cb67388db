package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sundown/sundown/internal/lists"
)

// A row is one kind of work, and Sundown's target for it.
type row struct {
	Name, Work, Rival string
	// Target bounds Sundown's time over its rival's. TargetMB bounds its peak memory, if it is not 0.
	Target, TargetMB float64

	// smallest and full count hosts, resources, pods or nodes.
	smallest, full int
	setUp          func(t *testing.T, size int) contest
	// warmsUp is set for work so short that reading the programs from disk would show.
	warmsUp bool
	// inGuest is set for work that takes minutes at any size.
	inGuest bool
}

var rows = []*row{
	{Name: "host", Work: "Purge one Docker host", Rival: "`ssh HOST docker rm -f …`", Target: 1.3,
		smallest: 1, full: 1, setUp: purgeOver(0), warmsUp: true},
	{Name: "delay", Work: "The same, 40 ms away", Rival: "`ssh HOST docker rm -f …`", Target: 1.3,
		smallest: 1, full: 1, setUp: purgeOver(40 * time.Millisecond), warmsUp: true},
	{Name: "hosts", Work: "Purge 20 Docker hosts", Rival: "`ssh` to all at once", Target: 1.05,
		smallest: 2, full: 20, setUp: purgeOver(0)},
	{Name: "worker", Work: "Purge a kubeadm worker with six pods", Rival: "`kubeadm reset`", Target: 1.5,
		smallest: 2, full: 6, setUp: cleanWorker, inGuest: true},
	{Name: "destroy", Work: "Destroy 201 resources", Rival: "`terraform destroy`", Target: 1.6,
		smallest: 3, full: 201, setUp: destroyAll, warmsUp: true},
	{Name: "spare", Work: "Destroy one of 100, sparing a dependent", Rival: "`terraform destroy -target`", Target: 5,
		smallest: 2, full: 100, setUp: destroyOne, warmsUp: true},
	{Name: "scale", Work: "Tear down 1,000 simulated nodes", Rival: "the same requests, without Temporal", Target: 2, TargetMB: 300,
		smallest: 2, full: 1000, setUp: tearDownSimulated},
}

// rowsNamed takes names with commas or spaces between them. None means the rows that can be quick.
func rowsNamed(names string) (named []*row, err error) {
	switch names {
	case "":
		return lists.Filter(rows, func(r *row) bool { return !r.inGuest }), nil
	case "all":
		return rows, nil
	}
	for name := range strings.FieldsSeq(strings.ReplaceAll(names, ",", " ")) {
		i := slices.IndexFunc(rows, func(r *row) bool { return r.Name == name })
		if i < 0 {
			known := lists.Map(rows, func(r *row) string { return r.Name })
			return nil, fmt.Errorf("there is no row %q: write all, or some of %s", name, strings.Join(known, ","))
		}
		named = append(named, rows[i])
	}
	return named, nil
}
