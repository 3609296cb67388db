package ssh

import (
	"context"
	"encoding/json"
	"time"

	"github.com/sundown/sundown/internal/facts"
)

// maxEarlyLogins is how many hosts preflight works on at once. Further logins would only wait.
const maxEarlyLogins = 50

// LogInEarly begins the logins that the next Fresh for each host would make, so that they overlap other work.
// That Fresh gets a failure too, so no host sees a second attempt. No host key is pinned, so the hosts must belong to a new run.
func (p *Pool) LogInEarly(hosts []facts.Access) {
	for _, access := range hosts[:min(len(hosts), maxEarlyLogins)] {
		outcome := make(chan loginOutcome, 1)
		if _, begun := p.early.LoadOrStore(earlyKey(access), outcome); !begun {
			go func() {
				conn, err := p.routeAndLogin(p.lifetime, access, time.Now(), "")
				outcome <- loginOutcome{conn, err}
			}()
		}
	}
}

type loginOutcome struct {
	conn *Conn
	err  error
}

func earlyKey(access facts.Access) string {
	key, _ := json.Marshal(access) // it is stored in history as JSON
	return string(key)
}

// freshLogin returns a new connection, held for the caller.
func (p *Pool) freshLogin(ctx context.Context, access facts.Access) (*Conn, error) {
	outcome, begun := p.early.LoadAndDelete(earlyKey(access))
	if !begun {
		return p.routeAndLogin(ctx, access, time.Now(), "")
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case login := <-outcome.(chan loginOutcome):
		return login.conn, login.err
	}
}
