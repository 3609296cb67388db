package activities

import (
	"context"
	"errors"
	"io/fs"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/internal/specdir"
	"github.com/sundown/sundown/spec"
)

// ProtectionInput names the places in which a cluster can be protected.
type ProtectionInput struct {
	Name string `json:"name"`
	// File is the spec's, if it is not in the worker's folder.
	File string `json:"file,omitempty"`
	// Template is set for a cluster that has no spec of its own.
	Template string `json:"template,omitempty"`
	// Rancher is nil unless the cluster is there to be asked for its annotation.
	Rancher *spec.Rancher   `json:"rancher,omitempty"`
	Cluster facts.ClusterID `json:"cluster,omitzero"`
	// NamesInRancher are those by which another spec could mean the cluster.
	NamesInRancher []string `json:"namesInRancher,omitempty"`
	// WithoutRancher is set when the run was told to go on whether or not Rancher answers.
	WithoutRancher bool `json:"withoutRancher,omitempty"`
}

// CheckUnprotected fails if the cluster is protected now, or if a place that could say so cannot be read.
func (a *Activities) CheckUnprotected(ctx context.Context, in ProtectionInput) error {
	return withHeartbeatNoResult(ctx, "", func(ctx context.Context, _ *heartbeat) error {
		return errors.Join(in.checkFile(), specdir.Dir(a.SpecDir).CheckUnprotected(in.Name, in.Template, in.NamesInRancher), in.checkAnnotation(ctx))
	})
}

func (in ProtectionInput) checkFile() error {
	if in.File == "" {
		return nil
	}
	s, err := spec.Load(in.File)
	switch {
	// It was deleted along with the cluster, or lies on the machine of whoever started the run.
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return nil
	case err != nil:
		return specdir.MayProtect(in.File, err)
	case s.Protect && s.Name == in.Name:
		return specdir.Protects(in.File, in.Name)
	}
	return nil
}

func (in ProtectionInput) checkAnnotation(ctx context.Context) error {
	if in.Rancher == nil {
		return nil
	}
	client, err := rancher.New(*in.Rancher)
	if err == nil {
		err = client.CheckUnprotected(ctx, in.Cluster)
	}
	if in.WithoutRancher && !fault.Is(err, spec.CodeProtected) {
		return nil
	}
	return err
}
