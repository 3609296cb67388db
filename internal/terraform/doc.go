// Package terraform destroys or applies exactly what was approved, with Terraform or OpenTofu.
//
// Inspect makes a trial plan and returns facts that hold no secret. Destroy plans afresh, checks
// that plan against the approved facts, and applies it. InspectApply and Apply are the same pair
// for an ordinary plan. The Survey functions only read a state, for package source.
//
// Start at destroy.go. Its words, in the order in which they are met:
//
//   - a module is the user's root module, held for one call, and runs every command;
//   - a scope is what the spec asks for, and a state is made of objects;
//   - a selection divides those into the doomed, the spared and the rest, and
//     ownership says which of them go with one instance of many;
//   - a trial is a saved destroy plan, read against a selection, as a proposal is an ordinary one;
//   - a stateCopy spares dependents, which Terraform has no option for;
//   - a Job is the approval that every plan is compared with.
package terraform
