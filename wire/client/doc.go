// Package client talks to a running XCE cluster through the socket in its directory.
//
// The controller knows the caller by the credentials of that socket, so there is nothing to log in with.
// A Client is safe for concurrent use, and its calls share one connection without waiting for each other.
//
// # Errors
//
// A refusal is a *wire.Error, whose message is fit to show to a user. Test its kind with errors.Is:
//
//	if errors.Is(err, wire.ErrNotFound) { ... }
//
// # Outages
//
// While the controller restarts or another takes the lead, a call waits and is then sent again, safely: a job
// is never submitted twice. After DefaultPatience without a controller it fails with wire.ErrUnavailable,
// and also with ErrOutcomeUnknown if a change had been sent.
// A controller that stays connected and does not answer is no outage: only the call's context ends that wait.
// Where no controller has run, or one was shut down with no job unfinished, Dial fails at once with
// wire.ErrNoCluster.
package client
