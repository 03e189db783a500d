// Package rpc is the protocol of a connection to a controller: the hello that opens every connection,
// the requests of clients, and the chunks of a stream.
package rpc

import (
	"sync"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// The protocol versions that this release speaks.
const (
	Version       = 1
	OldestVersion = 1
)

// Role says what a connection is for.
type Role string

// The roles.
const (
	// RoleClient is followed by Requests.
	RoleClient Role = "client"
	// RoleRelay vouches for a user on another machine. That user's own Hello follows.
	RoleRelay Role = "relay"
	// RoleAgent is followed by the agent protocol.
	RoleAgent Role = "agent"
	// RoleEnrol trades a join token for a certificate.
	RoleEnrol Role = "enrol"
	// RoleStream is an agent's end of a stream, and is followed by Chunks.
	RoleStream Role = "stream"
	// RolePeer asks the leader to add the controller whose id is in Host. Nothing follows.
	RolePeer Role = "peer"
	// RoleRaft is followed by the traffic between controllers.
	RoleRaft Role = "raft"
)

// Hello is the first frame of every connection.
type Hello struct {
	Version int
	Role    Role
	// Host is the name of the agent that speaks. Over TLS the certificate must agree.
	Host string
	// Caller is set for RoleRelay, and Stream for RoleStream.
	Caller Caller
	Stream uint64
	// Direct, from a controller that relays, means that the caller is on that controller's own socket.
	Direct bool
	// Address and Software are set for RolePeer.
	Address  string
	Software Software
	// Members, from a controller, are the ids of all in its cluster. The first release leaves them out.
	Members []string
	// Dismissed is Welcome.Dismissed, as the sender last heard it. A controller that has a peer on it serves nothing.
	Dismissed []string
	// KnownLeader is Welcome.Leader of the last answer. A follower holds its answer for a while, until it has news.
	KnownLeader string
	// Resumes, from a client, means that the connection is for a stream that resumes. From a relay it means that
	// the relay will send a Leave when such a client hangs up.
	Resumes bool
}

// Software is what a program says of itself. The first release leaves it zero.
type Software struct {
	Release string
	Level   version.Level
}

var ownSoftware = sync.OnceValue(func() Software { return Software{Release: version.String(), Level: version.Supported} })

// OwnSoftware describes this program.
func OwnSoftware() Software { return ownSoftware() }

// Welcome answers a Hello.
type Welcome struct {
	// Version is the one that both ends now speak.
	Version int
	Err     *wire.Error
	// Leader is the address to try instead, if a follower knows one.
	Leader string
	// Software is that of the controller that will serve the connection.
	Software Software
	// Term, for an agent, differs from one leader to the next. The first release leaves it 0.
	Term uint64
	// Dismissed has the ids of the controllers that a recovery has left behind.
	Dismissed []string
}

// Caller is a user, as the kernel of that user's machine names them.
type Caller struct {
	User     string
	UID, GID uint32
	Groups   []uint32
}

// Op names a request.
type Op string

// The requests.
const (
	OpSubmit     Op = "submit"
	OpCheck      Op = "check"
	OpJobs       Op = "jobs"
	OpSubmission Op = "submission"
	OpWait       Op = "wait"
	OpWaitFor    Op = "wait-for"
	OpWhy        Op = "why"
	OpControl    Op = "control"
	OpModify     Op = "modify"
	OpCluster    Op = "cluster"
	OpHosts      Op = "hosts"
	OpQueues     Op = "queues"
	OpResources  Op = "resources"
	OpLimits     Op = "limits"
	OpUsers      Op = "users"
	OpDemand     Op = "demand"
	OpAdminHost  Op = "admin-host"
	OpAdminQueue Op = "admin-queue"
	OpReload     Op = "reload"
	OpToken      Op = "token"
	OpBackup     Op = "backup"
	OpWatch      Op = "watch"
	OpPeers      Op = "peers"
	OpRemovePeer Op = "remove-peer"
	OpWithdraw   Op = "withdraw-token"
	OpShares     Op = "shares"
	OpJobGroups  Op = "job-groups"

	OpApplications Op = "applications"
	OpElastic      Op = "elastic"

	// OpJobGroup does Verb to the job group Name, which gets Limit.
	OpJobGroup Op = "job-group"

	OpReservations      Op = "reservations"
	OpAddReservation    Op = "add-reservation"
	OpRemoveReservation Op = "remove-reservation"
	OpForce             Op = "force"
	// OpPreviewReload is no option of OpReload, which an older controller would ignore, and reload.
	OpPreviewReload Op = "preview-reload"
	// OpModifyAll is OpModify for each of Filter.Jobs, and is answered by Results.
	OpModifyAll Op = "modify-all"
	// OpCheckWhen is OpCheck with a forecast.
	OpCheckWhen Op = "check-when"
	// OpCancel abandons the request with the same ID, and has no reply.
	OpCancel Op = "cancel"
	// After the reply to one of these, the connection carries Chunks.
	OpAttach Op = "attach"
	OpPeek   Op = "peek"
	OpLaunch Op = "launch"
	// OpResume finds the stream with this Key again, on the host Name.
	OpResume Op = "resume"
)

// Changes reports whether the request changes the cluster, so that a lost reply leaves its outcome unknown.
func (op Op) Changes() bool {
	switch op {
	case OpSubmit, OpJobGroup, OpControl, OpModify, OpAdminHost, OpAdminQueue, OpReload, OpRemovePeer, OpWithdraw:
		return true
	case OpSubmitPack, OpAddReservation, OpRemoveReservation, OpForce, OpModifyAll:
		return true
	}
	return false
}

// Request is one call. Many may be in flight, and replies come in any order.
type Request struct {
	ID uint64
	Op Op
	// Key makes it safe to send a change again after a lost reply.
	Key        string
	Submission *wire.Submission
	// Fields are those of Submission that OpModify applies.
	Fields []string
	Filter *wire.Filter
	// Job is the subject of the request, or the place after which a page starts.
	Job    sched.JobRef
	Limit  int
	Action *wire.Action
	Task   *wire.Task

	Reservation *wire.ReservationRequest
	Force       *wire.ForcedStart
	// Name is a host, queue, peer or reservation. Text is a comment, condition or address.
	Name, Verb, Text string
	// PackedEnv stands for Submission.Env between AppendRequest and ReadRequest.
	PackedEnv string
	Follow    bool
	// KeepEnv asks that the connection remember Submission.Env, and SameEnv stands for what it remembers.
	KeepEnv, SameEnv bool
	// Patience, with Key, asks for a stream that resumes, and says how long an outage it must outlast.
	Patience time.Duration
	Report   *wire.ReportQuery
	Audit    *AuditQuery
	Table    *TableQuery
	Ends     *EndsQuery
	Pack     *Pack
}

// Reply answers the Request with the same ID.
type Reply struct {
	ID uint64
	// More means that further replies follow, or for OpHosts and OpJobGroups that there is another page.
	More       bool
	Err        *wire.Error
	Receipt    *wire.Receipt
	Page       *wire.Page
	Submission *wire.Submission
	Results    []wire.Result
	Briefs     []Brief
	Why        *sched.Explanation
	Cluster    *wire.Cluster
	Hosts      []wire.Host
	Queues     []sched.QueueStatus
	Resources  []wire.Resource
	Limits     []sched.LimitStatus
	Users      []wire.User
	Events     []wire.Event
	Peers      []wire.Peer
	Warnings   []string
	Data       []byte
	Demand     []sched.Demand
	Shares     []sched.ShareTree
	JobGroups  []wire.JobGroup
	Preview    *wire.ReloadPreview
	Report     *wire.Report
	Waits      []wire.Wait
	Audit      *AuditPage
	Table      *Table
	Ends       *Ends
	Pack       *PackAnswer

	Applications []wire.Application
	Reservations []sched.AdvanceReservationStatus
	Elastic      []sched.ElasticStatus
}
