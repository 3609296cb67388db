# Pure functions that workflowcheck suspects only for what the libraries do inside them.
decls:
  # Only ever given a strings.Builder.
  fmt.Fprintf: false
  fmt.Appendf: false
  # A map's order cannot change whether two values are equal.
  reflect.DeepEqual: false
  # Parses text with HCL, whose maps are for kinds of value that no address holds.
  github.com/sundown/sundown/internal/address.Parse: false
  # These turn values into bytes and back. JSON sorts a map's keys, and the rest is pools and caches.
  github.com/sundown/sundown/internal/facts.Fits: false
  github.com/sundown/sundown/activities.FailuresBefore: false
  github.com/sundown/sundown/workflows.pack: false
  github.com/sundown/sundown/workflows.mustUnpack: false
  github.com/sundown/sundown/activities.ProgressOf: false
  # These add one map to another, which comes to the same in any order.
  maps.Copy: false
  (github.com/sundown/sundown/internal/facts.Items).Plus: false
