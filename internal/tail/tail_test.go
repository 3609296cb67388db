package tail

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheEndIsKeptAndEveryWriteSucceeds(t *testing.T) {
	b := Buffer{Limit: 4}
	for _, write := range []struct{ text, kept string }{{"ab", "ab"}, {"cde", "bcde"}, {"fghijk", "hijk"}} {
		n, err := fmt.Fprint(&b, write.text)
		require.NoError(t, err)
		assert.Equal(t, len(write.text), n)
		assert.Equal(t, write.kept, b.String())
	}
}
