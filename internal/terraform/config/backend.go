package config

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

var backendBlocks = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}}}

// BackendType returns the type of the root module's backend. It is "local" only if no file names another.
func (c *Config) BackendType() string {
	kind := "local"
	for _, block := range c.blocks(c.root.Dir, "terraform") {
		content, _, _ := block.Body.PartialContent(backendBlocks)
		for _, backend := range content.Blocks {
			if backend.Type == "cloud" {
				kind = "cloud"
			} else if backend.Labels[0] != "local" {
				kind = backend.Labels[0]
			}
		}
	}
	return kind
}

// IsCode reports whether Terraform or OpenTofu reads a file of this name as part of a module.
func IsCode(name string) bool { return configName.MatchString(name) }

// forBackend are the blocks that a backend may need, and forProviders those in them that would have init install something.
var (
	forBackend   = []string{"terraform", "variable", "locals"}
	forProviders = []string{"required_providers", "provider_meta"}
)

// WriteBackendOnly writes the root module's files to another folder, without their resources, modules and providers.
// Init reaches the same backend there. A file that does not parse is copied, for Terraform to report.
func (c *Config) WriteBackendOnly(to string) (err error) {
	for _, path := range configFiles(c.root.Dir) {
		strip := backendOnlyInHCL
		if strings.HasSuffix(path, ".json") {
			strip = backendOnlyInJSON
		}
		if text, ok := c.read(path); ok {
			err = errors.Join(err, os.WriteFile(filepath.Join(to, filepath.Base(path)), strip(text), 0o600))
		}
	}
	return errors.Join(err, c.Refused())
}

func backendOnlyInHCL(text []byte) []byte {
	file, diags := hclwrite.ParseConfig(text, "", hcl.InitialPos)
	if diags.HasErrors() {
		return text
	}
	for _, block := range file.Body().Blocks() {
		if !slices.Contains(forBackend, block.Type()) {
			file.Body().RemoveBlock(block)
		}
		for _, nested := range block.Body().Blocks() {
			if slices.Contains(forProviders, nested.Type()) {
				block.Body().RemoveBlock(nested)
			}
		}
	}
	return file.Bytes()
}

func backendOnlyInJSON(text []byte) []byte {
	return editBodies(text, func(root jsonBody) {
		maps.DeleteFunc(root, func(kind string, _ json.RawMessage) bool { return !slices.Contains(forBackend, kind) })
		if settings, ok := root["terraform"]; ok {
			root["terraform"] = editBodies(settings, func(body jsonBody) {
				maps.DeleteFunc(body, func(kind string, _ json.RawMessage) bool { return slices.Contains(forProviders, kind) })
			})
		}
	})
}

type jsonBody map[string]json.RawMessage

// editBodies edits an object or each of an array's objects, since HCL's JSON allows either. Anything else stays as it is.
func editBodies(text []byte, edit func(jsonBody)) []byte {
	var bodies []jsonBody
	if json.Unmarshal(text, &bodies) != nil {
		if bodies = make([]jsonBody, 1); json.Unmarshal(text, &bodies[0]) != nil {
			return text
		}
	}
	for _, body := range bodies {
		edit(body)
	}
	edited, _ := json.Marshal(bodies) // it was read as JSON
	return edited
}
