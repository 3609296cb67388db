package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A cluster is written as a word per node: e for etcd, c for control plane, w for
// neither, ! if it is down, and - if it is to go.
func TestTheClusterKeepsWhatItCannotDoWithout(t *testing.T) {
	for _, c := range []struct {
		goal        Goal
		nodes, want string
	}{
		{RemoveNode, "ec -w", ""},
		{RemoveNode, "-ec w", "no working control-plane node"},
		{RemoveNode, "-c c! e", "no working control-plane node"},
		{RemoveNode, "c -e", "no working etcd node"},
		{RemoveNode, "ec ec -ec", ""},
		{RemoveNode, "ec -ec", ""},
		{RemoveNode, "ec ec -ec!", ""},
		{RemoveNode, "ec ec! -ec", "no quorum"},
		{RemoveNode, "ec -ec!", "no quorum"},
		{RemoveNode, "ec -ec -ec", "2 of the 3 etcd nodes would go at once"},
		{RemoveNode, "ec ec ec -ec -ec", ""},
		{RemoveNode, "ec ec ec! -ec -ec", "at once"},
		{RemoveNode, "ec -w -w", ""},
		{Apply, "ec -w -w", "all 2 workers"},
		{Apply, "ec w -w -w", ""},
	} {
		words := strings.Fields(c.nodes)
		f := healthy(len(words))
		f.Goal = c.goal
		var leaving []Node
		for i, word := range words {
			m := &f.Kubernetes.Facts.Members[i]
			m.Etcd, m.ControlPlane, m.Ready = strings.Contains(word, "e"), strings.Contains(word, "c"), !strings.Contains(word, "!")
			if strings.Contains(word, "-") {
				leaving = append(leaving, f.nodeFor(*m))
			}
		}
		if problems := f.checkQuorum(leaving, "go in steps"); c.want == "" {
			assert.Empty(t, problems, c.nodes)
		} else if assert.Len(t, problems, 1, c.nodes) {
			assert.Contains(t, problems[0].Message, c.want, c.nodes)
		}
	}
}
