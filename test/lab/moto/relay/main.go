// Relay stands between Terraform and the real AWS provider, which has thousands of types and spends seconds on them
// in each Terraform command. It hides the types that no test uses, and leaves out the validation of the provider's own
// block, in which the provider also checks every type's schema. It passes all other calls on.
//
//	relay PROVIDER CACHE
//
// CACHE is a folder in which it keeps the shortened schemas.
package main

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

const (
	protocol   = 5
	maxMessage = 256 << 20
)

// A message keeps the fields that it does not know, so an empty one can carry any other.
type message = emptypb.Empty

// registered is a plugin with nothing to register, since the server takes calls to any service.
type registered struct{ plugin.NetRPCUnsupportedPlugin }

func (registered) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return nil }

func (registered) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

func main() {
	const cookie = "TF_PLUGIN_MAGIC_COOKIE"
	handshake := plugin.HandshakeConfig{ProtocolVersion: protocol, MagicCookieKey: cookie, MagicCookieValue: os.Getenv(cookie)}
	plugins := plugin.PluginSet{"provider": registered{}}

	cmd := exec.Command(os.Args[1])
	// Terraform's certificate is for the relay, and nobody reads the provider's log.
	cmd.Env = append(os.Environ(), "PLUGIN_CLIENT_CERT=", "TF_LOG_SDK=off", "TF_LOG_PROVIDER=off")
	provider := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: handshake, Plugins: plugins, Cmd: cmd, SkipHostEnv: true,
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, Logger: hclog.NewNullLogger(),
	})
	client, err := provider.Client()
	if err != nil {
		log.Fatal(err)
	}
	defer provider.Kill()

	r := relay{provider: client.(*plugin.GRPCClient).Conn, cache: os.Args[2]}
	plugin.Serve(&plugin.ServeConfig{HandshakeConfig: handshake, Plugins: plugins, GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
		return grpc.NewServer(append(options, grpc.UnknownServiceHandler(r.serve), grpc.MaxRecvMsgSize(maxMessage))...)
	}})
}

type relay struct {
	provider *grpc.ClientConn
	cache    string
}

// serve handles a call with one request and one answer, as are all that a plan and an apply make.
func (r relay) serve(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	var request message
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	call := path.Base(method)
	if call == "PrepareProviderConfig" {
		return stream.SendMsg(&message{})
	}
	ask := func() (*message, error) {
		var answer message
		return &answer, r.provider.Invoke(stream.Context(), method, &request, &answer, grpc.MaxCallRecvMsgSize(maxMessage))
	}
	answer, err := r.shortened(call, ask)
	if err != nil {
		return err
	}
	return stream.SendMsg(answer)
}
