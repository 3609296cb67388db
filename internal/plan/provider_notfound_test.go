package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
)

func TestOnlyItsOwnProviderConfigurationShowsThatAnObjectIsGone(t *testing.T) {
	const eip = "aws_eip.spare"
	for name, c := range map[string]struct{ provider, seeing, destroyedBy, want string }{
		"the default one sees":             {seeing: "aws"},
		"its alias sees":                   {provider: "aws.west", seeing: "aws.west"},
		"its alias destroyed something":    {provider: "aws.west", destroyedBy: "aws.west"},
		"only the default one sees":        {provider: "aws.west", seeing: "aws", want: "not-found"},
		"only an alias sees":               {seeing: "aws.east", want: "not-found"},
		"another alias destroyed anything": {provider: "aws.west", destroyedBy: "aws.east", want: "not-found"},
	} {
		destroyed := facts.Change{Address: "other_thing.a", Provider: c.destroyedBy, Status: facts.ChangeDestroyed}
		for _, found := range []facts.Terraform{
			{Changes: []facts.Change{destroyed, {Address: eip, Provider: c.provider, Status: facts.ChangeNotFound}}},
			{Changes: []facts.Change{destroyed}, NotFound: []string{eip}, NotFoundProviders: map[string]string{eip: c.provider}},
		} {
			found.SeeingProviders = []string{c.seeing}
			assert.Equal(t, c.want, codes(Findings{}.checkNotFound(&Plan{Terraform: found})), name)
		}
	}
}
