// Package wire holds what crosses between XCE's programs: the types that users exchange with a cluster,
// the checksummed frames that carry every message, and the name-keyed form of a host.
//
// Messages are Cap'n Proto, and the schemas of the public types are in the folder schema. A schema only grows,
// so a newer release reads what an older one wrote. Resource values always travel by name, never by index:
// each receiver resolves the names against its own catalogue.
//
// Structs may gain fields and sets of constants may grow, so name the fields in a literal and give a switch a default.
//
// To talk to a cluster, use package client. To read what its scheduler did, use package recording.
package wire
