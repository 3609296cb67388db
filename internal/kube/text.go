package kube

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/prose"
)

const (
	maxNames = 3
	maxCause = 240
)

// few lists the first names and counts the others.
func few(names []string) string { return prose.Few(names, maxNames) }

// brief makes one short line of another program's message.
func brief(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > maxCause {
		return string(line[:maxCause]) + "..."
	}
	return string(line)
}

func fullName(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }
