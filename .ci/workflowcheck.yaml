# Pure functions that workflowcheck suspects only for what the libraries do inside them.
decls:
  # Only ever given a strings.Builder.
  fmt.Fprintf: false
  fmt.Appendf: false
  # A map's order cannot change whether two values are equal.
  reflect.DeepEqual: false
  # HCL's parser, on text alone.
  github.com/hashicorp/hcl/v2/hclsyntax.ParseTraversalAbs: false
