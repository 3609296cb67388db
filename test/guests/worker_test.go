package guests_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/test/lab/guest"
)

func TestAPurgedWorkerIsAsItWasAndJoinsAnotherCluster(t *testing.T) {
	t.Parallel()
	n := newNode(t, guest.Start)
	first := guest.NewCluster(n.lab, guest.ClusterOptions{})
	n.furnish()
	first.Join(n.Guest)
	n.runWorkload(first)

	n.assertClean(n.purge("root").Exits(0).Report())
	assert.Equal(t, "inactive", n.Run("systemctl is-active docker || true"))

	n.assertJoinsAnother(guest.NewCluster(n.lab, guest.ClusterOptions{}))
}
