package supervise

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

const callerVar = "TETHER_TEST_CALLER"

// TestMain lets this program be a caller that is killed. Its command ignores a hang-up, and has a child.
func TestMain(m *testing.M) {
	if os.Getenv(callerVar) == "" {
		m.Run()
		return
	}
	cmd := exec.Command("sh", "-c", "trap '' HUP; sleep 3600 & echo started; wait")
	cmd.Stdout = os.Stdout
	release, err := Tether(cmd)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("tethered")
	_ = cmd.Wait()
	release()
}

func TestATetheredCommandAndItsChildEndWithAKilledCaller(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	caller := exec.Command(self)
	caller.Env = append(os.Environ(), callerVar+"=1")
	pipe, err := caller.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, caller.Start())
	output := bufio.NewReader(pipe)
	for range 2 {
		_, err = output.ReadString('\n')
		require.NoError(t, err)
	}

	require.NoError(t, caller.Process.Kill())
	_, err = io.ReadAll(output)
	require.NoError(t, err, "the output ends only when all who hold it have ended")
	require.Error(t, caller.Wait())
}
