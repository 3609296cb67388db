package ssh

import (
	"context"
	"fmt"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// bastion returns the shared connection to a jump host, held for the caller.
func (p *Pool) bastion(ctx context.Context, h *hop) (*Conn, error) {
	keys := fmt.Sprint(h.identity.bySource())
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case result := <-p.bastions.DoChan(h.key(), func() (any, error) { return p.share(h, keys) }):
			login := result.Val.(sharedLogin)
			if result.Err == nil {
				p.hold(login.conn)
				return login.conn, nil
			}
			// That another node's key did not work says nothing of this one's.
			if login.keys == keys || !fault.Is(result.Err, spec.CodeSSHLogin, spec.CodeSSHKey) {
				return nil, result.Err
			}
		}
	}
}

// sharedLogin is a login on a bastion, and the keys that it was tried with.
type sharedLogin struct {
	conn *Conn
	keys string
}

func (p *Pool) share(h *hop, keys string) (login sharedLogin, err error) {
	if login = (sharedLogin{p.take(h), keys}); login.conn == nil {
		// Many nodes wait for this login, so it must outlive the first of them.
		if login.conn, err = p.login(p.life, h, ""); err != nil {
			return login, err
		}
	}
	p.release(login.conn)
	return login, nil
}
