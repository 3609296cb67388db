package docker

import (
	"fmt"
	"testing"

	containers "github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
)

func TestNewContainerDropsArgumentsAndLinkNames(t *testing.T) {
	c := newContainer(containers.Summary{Names: []string{"/agent", "/web/link"}, Command: "run.sh --token secret"})
	assert.Equal(t, "agent", c.Name)
	assert.NotContains(t, fmt.Sprintf("%+v", c), "secret")
}
