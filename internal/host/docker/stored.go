package docker

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// storedContainer is the part of dockerd's config.v2.json that a Container needs. The rest can hold secrets.
type storedContainer struct {
	ID, Name, Path string
	State          struct{ Running bool }
	Config         struct {
		Image  string
		Labels map[string]string
	}
	MountPoints map[string]struct{ Name, Source string }
}

// ParseStored reads containers as dockerd keeps them on disk: one config.v2.json after another.
func ParseStored(text string) ([]Container, error) {
	var all []Container
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var s storedContainer
		if err := decoder.Decode(&s); err != nil {
			return nil, err
		}
		c := Container{
			ID: s.ID, Name: strings.TrimPrefix(s.Name, "/"), Image: s.Config.Image, Program: s.Path, Running: s.State.Running, Labels: s.Config.Labels,
		}
		for _, target := range slices.Sorted(maps.Keys(s.MountPoints)) {
			c.Mounts = append(c.Mounts, Mount{Volume: s.MountPoints[target].Name, Source: s.MountPoints[target].Source, Target: target})
		}
		all = append(all, c)
	}
	return all, nil
}
