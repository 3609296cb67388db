package deploy_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// stack runs a project's services as plain processes on loopback. Their variables and commands are
// Compose's, with only addresses and paths translated. What an image adds is taken from its source.
type stack struct {
	t *testing.T
	project
	shell *operator.Shell
	// source is that of Temporal's server.
	source string
	// ports replaces the ports that the containers listen on with free ones, by the variable that sets each.
	ports map[string]string
}

func newStack(t *testing.T, p project) *stack {
	require.NoError(t, operator.Build())
	_, source := temporalModule(t)
	for name, pkg := range map[string]string{"temporal-server": "server", "temporal-sql-tool": "tools/sql"} {
		output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", images(t)+"/"+name, "go.temporal.io/server/cmd/"+pkg).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	path := []string{images(t), filepath.Dir(tools.Need(t, tools.Temporal)), filepath.Dir(tools.Need(t, tools.Terraform)), os.Getenv("PATH")}
	s := &stack{t: t, project: p, source: source, ports: map[string]string{"DB_PORT": operator.FreePort(t)},
		shell: operator.NewShell(t, t.TempDir(), "PATH="+strings.Join(path, ":"), "CHECKPOINT_DISABLE=1")}
	// Temporal stores its ports as PostgreSQL's smallint, which those that Linux hands out exceed.
	next := 20000 + rand.IntN(10000)
	for _, name := range regexp.MustCompile(`\w+_(GRPC|HTTP|MEMBERSHIP)_PORT`).FindAllString(read(t, source+"/common/config/config_template_embedded.yaml"), -1) {
		next = freePortAbove(t, next)
		s.ports[name] = strconv.Itoa(next)
	}
	if err := asUser(exec.Command("true"), nobody).Run(); err != nil {
		tools.Unavailable(t, fmt.Errorf("this needs user namespaces: %w", err))
	}
	return s
}

func freePortAbove(t *testing.T, port int) int {
	for {
		port++
		require.LessOrEqual(t, port, math.MaxInt16)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			require.NoError(t, listener.Close())
			return port
		}
	}
}

// images is a lasting folder for the programs of Temporal's images, so that Go links them once.
func images(t *testing.T) string {
	dir, err := filepath.Abs("../bin/temporal")
	require.NoError(t, err)
	return dir
}

// nobody stands in for PostgreSQL's user, which must have a name and must not be root.
const nobody = 65534

// asUser has the command see itself as that user, with no privileges. Its files stay ours.
func asUser(cmd *exec.Cmd, id int) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}},
	}
	return cmd
}

func (s *stack) frontend() string { return "127.0.0.1:" + s.ports["FRONTEND_GRPC_PORT"] }

// start starts a service. imageCommand runs unless Compose gives it another.
func (s *stack) start(name string, env []string, imageCommand ...string) *operator.Process {
	service := s.Services[name]
	paths := []string{"/etc/temporal/schema", s.source + "/schema"}
	for _, m := range service.Volumes {
		if m.Type == "bind" {
			paths = append(paths, m.Target, m.Source)
		}
	}
	for _, m := range service.Configs {
		s.shell.Write(m.Source, s.Configs[m.Source].Content)
		paths = append(paths, m.Target, filepath.Join(s.shell.Home, m.Source))
	}
	mounted := strings.NewReplacer(paths...)
	network := map[string]string{"postgres": "127.0.0.1", "5432": s.ports["DB_PORT"], "temporal:7233": s.frontend()}

	args := imageCommand
	if len(service.Command) > 0 {
		args = service.Command
	}
	cmd := exec.Command(args[0])
	for _, arg := range args[1:] {
		cmd.Args = append(cmd.Args, mounted.Replace(arg))
	}
	for variable, value := range service.Environment {
		if translated, ok := network[value]; ok {
			if host, _, err := net.SplitHostPort(value); err == nil {
				env = append(env, "TEMPORAL_TLS_SERVER_NAME="+host)
			}
			value = translated
		}
		env = append(env, variable+"="+mounted.Replace(value))
	}
	cmd.Env = env
	if user, _, _ := strings.Cut(service.User, ":"); user != "" {
		id, err := strconv.Atoi(user)
		require.NoError(s.t, err)
		asUser(cmd, id)
	}
	return s.shell.Spawn(cmd)
}

// startPostgres does what the image's entry script does on an empty volume.
func (s *stack) startPostgres() {
	bin, env := tools.Need(s.t, tools.PostgreSQL), s.Services["postgres"].Environment
	run := func(program string, args ...string) *operator.Process {
		cmd := asUser(exec.Command(filepath.Join(bin, program), args...), nobody)
		cmd.Env = []string{"PGDATA=database", "PGHOST=127.0.0.1", "PGPORT=" + s.ports["DB_PORT"], "PGUSER=" + env["POSTGRES_USER"], "PGPASSWORD=" + env["POSTGRES_PASSWORD"]}
		return s.shell.Spawn(cmd)
	}
	s.shell.Write("password", env["POSTGRES_PASSWORD"])
	run("initdb", "--no-sync", "--encoding=UTF8", "--auth=scram-sha-256", "--pwfile=password", "--username", env["POSTGRES_USER"]).Wait().Exits(0)
	server := run("postgres", "-h", "127.0.0.1", "-k", "", "-F")
	// Unlike a kill, this ends its children and frees its shared memory.
	s.t.Cleanup(func() {
		server.Signal(syscall.SIGQUIT)
		server.Wait()
	})
	server.Await("ready to accept connections")
	run("createdb", env["POSTGRES_USER"]).Wait().Exits(0)
}

// up starts the services in the order of their dependencies, and returns Temporal's process.
func (s *stack) up() *operator.Process {
	s.startPostgres()
	// Each `docker compose up` runs the two that exit again.
	for range 2 {
		s.start("schema", nil).Wait().Exits(0)
	}
	listen := []string{"BIND_ON_IP=127.0.0.1"}
	for variable, port := range s.ports {
		listen = append(listen, variable+"="+port)
	}
	temporal := s.start("temporal", listen, "bash", s.source+"/docker/scripts/sh/entrypoint.sh")
	for range 2 {
		namespace := s.start("namespace", nil)
		temporal.Until("the namespace", func() bool { return !namespace.Running() })
		namespace.Wait().Exits(0)
	}
	specs := regexp.MustCompile(`--specs=[^"]+`).FindString(read(s.t, "Dockerfile"))
	s.start("worker", nil, operator.Program("sundown-worker"), specs, "--listen=").Await("the worker is ready")
	return temporal
}

// listeningPorts returns the TCP ports on which a process listens.
func listeningPorts(t *testing.T, p *operator.Process) (ports []int) {
	proc := fmt.Sprint("/proc/", p.Cmd.Process.Pid)
	open := map[string]bool{}
	for _, descriptor := range files(t, proc+"/fd/*") {
		target, _ := os.Readlink(descriptor) // it may have been closed since
		open[target] = true
	}
	for _, table := range files(t, proc+"/net/tcp*") {
		for line := range strings.Lines(read(t, table)) {
			const listening = "0A"
			if f := strings.Fields(line); f[3] == listening && open["socket:["+f[9]+"]"] {
				_, hex, _ := strings.Cut(f[1], ":")
				port, err := strconv.ParseUint(hex, 16, 16)
				require.NoError(t, err)
				ports = append(ports, int(port))
			}
		}
	}
	return ports
}
