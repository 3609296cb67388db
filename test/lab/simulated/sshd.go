package simulated

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
)

// listen serves SSH on the port, or on any if that is 0, and returns the port.
func (h *Host) listen(t T, port int, hostKey ssh.Signer, authorized ssh.PublicKey) int {
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), authorized.Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", fmt.Sprint(h.Address, ":", port))
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go h.serveSSH(conn, config)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func (h *Host) serveSSH(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	h.Logins.Add(1)
	h.requests.add("SSH login")
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		if offer.ChannelType() == "session" {
			go h.serveSession(offer)
		} else if offer.ChannelType() != "direct-streamlocal@openssh.com" {
			_ = offer.Reject(ssh.ConnectionFailed, "Connection refused")
		} else if channel, requests, err := offer.Accept(); err == nil {
			go ssh.DiscardRequests(requests)
			go h.serveSocket(channel)
		}
	}
}

// serveSession runs no command. It answers any script as the scan's would on a host that has nothing outside Docker.
func (h *Host) serveSession(offer ssh.NewChannel) {
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	h.requests.add("SSH session")
	for request := range requests {
		if _ = request.Reply(request.Type == "exec", nil); request.Type == "exec" {
			break
		}
	}
	go ssh.DiscardRequests(requests)
	input := bufio.NewReader(channel)
	for line, err := input.ReadString('\n'); err == nil; line, err = input.ReadString('\n') {
		// A script is followed by a command that marks the end of its output.
		if word, ok := strings.CutPrefix(line, `printf '\0%s\0' `); ok {
			h.requests.add("SSH script")
			const answer = "sundown-begin\x00\x00\x00hostname\x00\x00%s\x00sundown-end\x00\x00\x00\x00%s\x00"
			_, _ = fmt.Fprintf(channel, answer, h.Name, strings.TrimSpace(word)) // the client may have left
		}
	}
	_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
}

// serveSocket does without http.Server, which needs a net.Conn with deadlines.
func (h *Host) serveSocket(socket io.ReadWriteCloser) {
	defer socket.Close()
	in, out := bufio.NewReader(socket), bufio.NewWriter(socket)
	for request, err := http.ReadRequest(in); err == nil; request, err = http.ReadRequest(in) {
		recorder := httptest.NewRecorder()
		h.serveDocker(recorder, request)
		response := recorder.Result()
		response.Request, response.ContentLength = request, int64(recorder.Body.Len())
		if errors.Join(response.Write(out), response.Body.Close(), out.Flush()) != nil {
			return
		}
	}
}
