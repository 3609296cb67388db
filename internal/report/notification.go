package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Message is the body of a notification.
type Message struct {
	// Text says it all, for Slack.
	Text string `json:"text"`
	// Markdown is false, so that Slack formats nothing in Text.
	Markdown bool `json:"mrkdwn"`
	// Event is the run's status, or a sweep's "expiring" or "error".
	Event    string         `json:"event"`
	Name     string         `json:"name"`
	UID      string         `json:"uid,omitempty"`
	Workflow string         `json:"workflow"`
	Expires  spec.Time      `json:"expires,omitzero"`
	Problems []spec.Problem `json:"problems,omitempty"`
}

// Subject names the message in a few words.
func (m Message) Subject() string { return cmp.Or(m.Name, m.Workflow) + " is " + m.Event }

const maxProblems = 5

// ForRun tells where a run of this workflow stands.
func ForRun(workflow string, r spec.Report) Message {
	m := Message{Event: string(r.Status), Name: r.Name, Workflow: workflow, Problems: r.Problems[:min(len(r.Problems), maxProblems)]}
	if r.Cluster != nil {
		m.UID = r.Cluster.UID
	}
	lines := []string{fmt.Sprintf("Sundown: %s of %s %s", workflow, r.Name, standing(r))}
	lines = append(lines, losses(r)...)
	for _, p := range m.Problems {
		lines = append(lines, bullet(p))
	}
	if more := r.ProblemsTotal - len(m.Problems); more > 0 {
		lines = append(lines, fmt.Sprintf("• and %d more", more))
	}
	m.Text = text(lines...)
	return m
}

// losses names the volumes and the nodes with data that a run has lost, or would once it is approved.
func losses(r spec.Report) []string {
	lead := "Data was lost on "
	var places []string
	if nodes := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.LostTotal > 0 }); len(nodes) > 0 {
		places = append(places, prose.Few(lists.Map(nodes, func(n spec.NodeReport) string { return n.Name }), 5))
	}
	if o := r.Outside; o != nil && o.LostVolumesTotal > 0 {
		places = append(places, "up to "+prose.Count(o.LostVolumesTotal, "volume"))
	}
	switch {
	case len(places) == 0, r.Status == spec.StatusRefused, r.Status == spec.StatusBlocked:
		return nil
	case r.Status == spec.StatusWaiting:
		lead = "Data will be lost on "
	case r.Status == spec.StatusCancelled:
		lead = "Data may have been lost on "
	}
	return []string{lead + strings.Join(places, ", and on ") + "."}
}

func standing(r spec.Report) string {
	switch {
	case r.Status == spec.StatusWaiting && r.Signatures != nil:
		return fmt.Sprintf("waits for %s, from among %s. Read the plan and sign it with: sundown approve %s",
			prose.Count(max(r.Signatures.Need-len(r.Signatures.Signed), 1), "signature"), prose.Few(r.Signatures.Unsigned, 5), r.Name)
	case r.Status == spec.StatusWaiting:
		return fmt.Sprintf("waits for approval. Read the plan and approve it with: sundown approve %s", r.Name)
	case r.Status == spec.StatusBlocked:
		return fmt.Sprintf("is blocked. See: sundown status %s", r.Name)
	case r.Status == spec.StatusRefused:
		return "was refused, and changed nothing."
	case r.Status == spec.StatusCancelled:
		return fmt.Sprintf("was cancelled. See what it left with: sundown status %s", r.Name)
	case len(r.Phases) == 0:
		return "found nothing left to do."
	}
	return "is done."
}

// ForSwept warns that a sweep will soon take the cluster, or cannot judge it.
func ForSwept(c spec.SweptCluster) Message {
	m := Message{Event: string(c.Verdict), Name: c.Name, UID: c.UID, Workflow: "Sweep", Expires: c.Expires}
	if c.Verdict == spec.VerdictError {
		m.Text = text("Sundown: a sweep cannot judge "+c.Name+", and leaves it alone.", bullet(spec.Problem{Message: c.Reason, Fix: c.Fix}))
		return m
	}
	keep := "move expires or ttl in its spec, or set protect: true"
	if c.Template != "" {
		keep = "move its annotation sundown/expires or sundown/ttl in Rancher, or add sundown/protect: true"
	}
	m.Text = text(fmt.Sprintf("Sundown: %s expires at %s, and will then be torn down. To keep it, %s.",
		c.Name, time.Time(c.Expires).UTC().Format("2006-01-02 15:04 MST"), keep))
	return m
}

// ForFailedSweep tells of a pass that could judge no cluster at all.
func ForFailedSweep(p spec.Problem) Message {
	return Message{Event: string(spec.VerdictError), Workflow: "Sweep", Problems: []spec.Problem{p},
		Text: text("Sundown: a sweep failed, and took no cluster.", bullet(p))}
}

func bullet(p spec.Problem) string {
	return strings.TrimSuffix(fmt.Sprintf("• %s. Fix: %s", strings.TrimPrefix(p.Node+": "+p.Message, ": "), p.Fix), " Fix: ")
}

// slack escapes the characters with which text could mention a channel or disguise a link.
var slack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// text keeps each line one line, and short.
func text(lines ...string) string {
	const most = 600
	for i, line := range lines {
		runes := []rune(strings.Join(strings.FieldsFunc(line, func(c rune) bool { return !unicode.IsPrint(c) }), " "))
		if len(runes) > most {
			runes = append(runes[:most], '…')
		}
		lines[i] = slack.Replace(string(runes))
	}
	return strings.Join(lines, "\n")
}
