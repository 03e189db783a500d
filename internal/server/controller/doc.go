// Package controller joins the store, the scheduler, the agents and the clients of a cluster.
//
// A Controller lasts as long as its process. It owns the directory and the listeners, finds out who is at the
// other end of each connection, and hands the connection to its term, or else to the controller that leads.
//
// A term is one spell of leadership. It builds a scheduler from the store, opens a segment of the recording,
// and loses nothing when it ends, since all that must last is in the store. Within it data flows one way:
//
//	clients, agents ──► store ──► term.observe ──► driver ──► decisions ──► store
//	                                   └─► agents, waiters, watchers
//
// Requests and reports only ever become commands of the store. Whatever follows from one, whether a change for
// the scheduler or an order for an agent, is sent by term.observe once the command is on disk. Load and the
// comings and goings of connections are the exception: they are not stored, and go straight to the driver.
package controller
