package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALongCauseKeepsItsStartAndItsEnd(t *testing.T) {
	start, end := strings.Repeat("a", 250), strings.Repeat("z", 250)
	assert.Equal(t, start+" ... "+end, new(Runner).summarise([]string{start + "middle" + end}))
}
