// Package terraform destroys or applies exactly what was approved, with Terraform or OpenTofu.
//
// Inspect makes a destroy plan and returns facts that hold no secret. Destroy plans again, checks that
// plan against the approved facts, and applies it. InspectApply and Apply do the same for an apply.
// Package state decides what is destroyed, package config reads the files, package cli runs the program,
// and package terragrunt has Terragrunt prepare a unit for it.
package terraform
