package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheWorkerDoesNotLinkTheServer(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(packages), "go.temporal.io/sdk/worker\n")
	require.NotContains(t, string(packages), "go.temporal.io/server")
	require.NotContains(t, string(packages), "test/lab")
}
